"""What the searches of groups have found, from one run or from many shards.

A piece is a group's whole answer, or what one stretch of its search found. The findings of a run are its
pieces' rows end to end, and their stats say under SEARCHED which rows are whose.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from motherlode.analyses.groups.answers import Answers, Stretch, gravest, trimmed
from motherlode.analyses.groups.division import Division
from motherlode.analyses.outcome import Findings, Outcome
from motherlode.analyses.solver import Posed, outcome_of, procedure
from motherlode.core.control import StopReason
from motherlode.core.spec_parts import DEFAULT_MAX_RESULTS

SEARCHED, UNFINISHED, REFUSED = "searched", "unfinished", "refused"
"""In the stats. The last two list the groups that ran out of time, and those that cannot be asked."""
_PIECES_OVER_ANSWERS = 8


class DivisionAnswers(Answers):
    """What is to be concluded. It brings the groups along, which are slow to find again in large data."""

    def __init__(self, division: Division, by_group: Mapping[int, Outcome]) -> None:
        super().__init__(procedure(division.question).columns(division.question), by_group)
        self.groups = division.groups


def merge(division: Division, parts: Iterable[Findings]) -> Findings:
    pieces: dict[int, list[tuple[bool, Findings]]] = defaultdict(list)
    refused, timed_out = [], False
    for part in parts:
        start, timed_out = 0, timed_out or part.stop_reason == "time_limit"
        refused += part.stats[REFUSED]
        for group, count, is_whole, reason, stats in part.stats[SEARCHED]:
            pieces[group].append((is_whole, Findings(Stretch(part.ranking, start, count), reason, stats)))
            start += count
    answers = Gathered(division)
    for group, ((is_whole, first), *rest) in pieces.items():
        problem = division.pose(group)
        if is_whole:
            found = replace(first, ranking=first.ranking.slice(0, len(first.ranking)))
            answers.add_whole(group, outcome_of(problem, found))
        else:  # When time runs out, the shards that are still queued are dropped.
            answers.add_merged(group, problem, [first, *(other for _, other in rest)], timed_out)
    asked = {*pieces, *(group for group, _ in refused)}
    return answers.findings(refused, [g for g in range(len(division.groups.names)) if g not in asked])


class Gathered:
    """The answers so far, in memory that follows `max_results` and not the number of groups."""

    def __init__(self, division: Division) -> None:
        self._division, self.rows = division, 0
        # More than is returned, since concluding may drop rows.
        self._most = max(2 * division.spec.max_results, DEFAULT_MAX_RESULTS)
        self._whole: dict[int, Outcome] = {}
        self._pieces: dict[int, list[Outcome]] = defaultdict(list)
        self._rows_in_pieces = 0

    @property
    def is_crowded(self) -> bool:
        """Pieces cannot be trimmed until they are merged."""
        return self._rows_in_pieces > _PIECES_OVER_ANSWERS * self._most

    def add_piece(self, group: int, piece: Outcome) -> None:
        self._pieces[group].append(piece)
        self._rows_in_pieces += len(piece.ranking)

    def close(self, group: int, timed_out: bool) -> None:
        """Make the group's answer of its pieces, which go back to the start of its search."""
        pieces = self._pieces.pop(group)
        self._rows_in_pieces -= sum(len(piece.ranking) for piece in pieces)
        if len(pieces) == 1 and not timed_out:
            self.add_whole(group, pieces[0])
        else:
            self.add_merged(group, self._division.pose(group), pieces, timed_out)

    def add_merged(self, group: int, problem: Posed, pieces: Iterable[Findings], timed_out: bool) -> None:
        found = procedure(self._division.question).merge(problem, pieces)
        found = replace(found, stop_reason="time_limit") if timed_out else found
        self.add_whole(group, outcome_of(problem, found))

    def add_whole(self, group: int, answer: Outcome) -> None:
        self._whole[group] = answer
        self.rows += len(answer.ranking)
        if self.rows > self._most + self._most // 2:
            self._whole, self.rows = trimmed(self._whole, self._most), self._most

    def findings(
        self, refused: list[Any], unsearched: list[int], remaining: tuple[bytes, ...] = ()
    ) -> Findings:
        whole = trimmed(self._whole, self._most)
        each = [*whole.items(), *((group, one) for group, own in self._pieces.items() for one in own)]
        # Pieces are numbered after the groups. Only `merge` reads findings that have any.
        numbered = enumerate((piece for _, piece in each[len(whole) :]), len(self._division.groups.names))
        stats = {
            "candidates": sum(answer.stats.get("candidates", 0) for _, answer in each),
            SEARCHED: [[g, len(a.ranking), g in whole, a.stop_reason, a.stats] for g, a in each],
            UNFINISHED: sorted({*unsearched, *(g for g, a in each if a.stop_reason == "time_limit")}),
            REFUSED: sorted(refused, key=lambda entry: entry[0]),
        }
        answers = DivisionAnswers(self._division, whole | dict(numbered))
        reason: StopReason | None = "time_limit" if unsearched else None
        return Findings(answers, gravest([reason, *(a.stop_reason for _, a in each)]), stats, remaining)
