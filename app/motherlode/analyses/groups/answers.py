"""Each group's answer, and all of them end to end as one ranking."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from motherlode.analyses.outcome import Findings, Outcome
from motherlode.core.arrays import Int64s, offsets_of
from motherlode.core.control import StopReason
from motherlode.core.table import Columns, Ranking, Table, concat, group_column

_GRAVEST_FIRST: tuple[StopReason, ...] = ("time_limit", "max_results", "heuristic")


def gravest(reasons: Iterable[StopReason | None]) -> StopReason | None:
    given = set(reasons)
    return next((reason for reason in _GRAVEST_FIRST if reason in given), None)


@dataclass(frozen=True)
class Stretch:
    """Some consecutive rows of a ranking, as a `Ranking` of their own."""

    whole: Ranking
    start: int
    count: int

    @property
    def columns(self) -> Columns:
        return self.whole.columns

    @property
    def longest(self) -> int:
        return self.whole.longest

    def __len__(self) -> int:
        return self.count

    def slice(self, start: int, stop: int) -> Table:
        return self.whole.slice(self.start + min(start, self.count), self.start + min(stop, self.count))


class Answers:
    """A `Ranking` of each group's rows in turn. If `columns` has a group, it is filled in."""

    def __init__(self, columns: Columns, by_group: Mapping[int, Outcome]) -> None:
        self.columns, self.by_group = columns, dict(sorted(by_group.items()))
        self.longest = max((answer.ranking.longest for answer in by_group.values()), default=1)
        self._groups = list(self.by_group)
        self._offsets = offsets_of(_counts(self.by_group.values()))

    def __len__(self) -> int:
        return int(self._offsets[-1])

    def slice(self, start: int, stop: int) -> Table:
        return concat(self.columns, list(self._parts(start, min(stop, len(self)))))

    def _parts(self, start: int, stop: int) -> Iterator[Table]:
        column = group_column(self.columns)
        while start < stop:
            place = int(np.searchsorted(self._offsets, start, side="right")) - 1
            group, first = self._groups[place], int(self._offsets[place])
            rows = self.by_group[group].ranking.slice(start - first, stop - first)
            start += len(rows)
            yield Table([column], {column.name: np.full(len(rows), group)}).beside(rows) if column else rows


def _counts(answers: Iterable[Findings]) -> Int64s:
    return np.array([len(answer.ranking) for answer in answers], np.int64)


def trimmed(answers: Mapping[int, Outcome], most: int) -> dict[int, Outcome]:
    """At most so many rows in all: every group's best, then every group's second, and so on.

    So trimming some of the groups first changes nothing.
    """
    answers = dict(sorted(answers.items()))
    counts = _counts(answers.values())
    if counts.sum() <= most:
        return answers
    level, too_high = 0, int(counts.max())
    while too_high - level > 1:
        middle = (level + too_high) // 2
        level, too_high = (middle, too_high) if np.minimum(counts, middle).sum() <= most else (level, middle)
    kept = np.minimum(counts, level)
    kept[np.flatnonzero(counts > level)[: most - kept.sum()]] += 1
    for (group, answer), count in zip(list(answers.items()), kept.tolist(), strict=True):
        if count < len(answer.ranking):
            reason = gravest([answer.stop_reason, "max_results"])
            answers[group] = replace(answer, ranking=answer.ranking.slice(0, count), stop_reason=reason)
    return answers
