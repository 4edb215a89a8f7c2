"""From file to file in a warm process, stage by stage, beside the peers."""

import gzip
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median

import motherlode
from benchmarks.common import print_table, read_options, reference
from benchmarks.speed.answers import known, of_file, require
from benchmarks.speed.peers import Peers, fastest
from benchmarks.speed.run import Case, Row, Run, say
from benchmarks.speed.tables import Ratio, Target, duration, on_each

GROUPS = ("utility", "average", "questions", "files")
STAGES = ("read", "search", "sort", "write")
PEERS = ("SPMF", "DPHIM", "rusket", "pami")
# A longer run of the product is timed once.
LONG_SECONDS = 1.5
SLOW_SECONDS = 2
# By group: the speed-up wanted where the peer takes over SLOW_SECONDS, and elsewhere.
GOALS = {"utility": (2, 2), "average": (50, 10), "questions": (20, 10)}


def input_file(case: Case, folder: Path) -> Path:
    """The case's file, unpacked. Where peers read it too, it loses the item names that most cannot parse."""
    packed = reference(case["file"])
    if packed.suffix != ".gz":
        return packed
    content, path = gzip.decompress(packed.read_bytes()), folder / packed.stem
    if "spmf" in case:
        content = b"".join(line + b"\n" for line in content.splitlines() if line[:1].isdigit())
    path.write_bytes(content)
    return path


def _stages(case: Case, source: Path, target: Path) -> list[float]:
    target.unlink(missing_ok=True)
    moments = [time.perf_counter()]
    data = motherlode.read(source, **read_options(case))
    moments.append(time.perf_counter())
    result = motherlode.mine(data, progress=False, **case["spec"])
    moments.append(time.perf_counter())
    result.head(1)  # The first read sorts.
    moments.append(time.perf_counter())
    result.write(target, "spmf")
    moments.append(time.perf_counter())
    return [after - before for before, after in pairwise(moments)]


def time_product(run: Run, case: Case, source: Path) -> Row:
    """A first run, whose file is checked, warms the process."""
    say(f"  {case['id']}")
    target = run.scratch / "result.txt"
    first = _stages(case, source, target)
    require(case["id"], of_file(target), known(case))
    count = 1 if sum(first) > LONG_SECONDS else min(run.rounds, run.rounds_for(sum(first)))
    rounds = [_stages(case, source, target) for _ in range(count)]
    target.unlink()
    stages = dict(zip(STAGES, map(median, zip(*rounds, strict=True)), strict=True))
    row = {"name": case["id"], "group": case["group"], "itemsets": case["itemsets"]}
    return row | {"ours": median(map(sum, rounds)), "stages": stages}


def measure(run: Run) -> list[Row]:
    rows, peers = [], Peers(run)
    for case in run.cases(*GROUPS):
        source = input_file(case, run.scratch)
        row = time_product(run, case, source)
        # A peer runs on past the cap, up to twice as long, where that is what it takes to settle the target.
        decisive = 1.05 * row["ours"] * GOALS.get(case["group"], (0,))[0]
        rows.append(row | {"peers": peers.attempts(case, source, min(max(run.cap, decisive), 2 * run.cap))})
    return rows


def lead(row: Row) -> Ratio | None:
    """The product's speed-up over the fastest peer."""
    best = fastest(row["peers"])
    return Ratio(best["seconds"] / row["ours"], best["stopped"]) if best else None


def peer_cell(attempts: list[Row]) -> str:
    if not (best := fastest(attempts)):
        return "failed" if attempts else ""
    wrong = ", differs" * ("difference" in best)
    return f"{'> ' * best['stopped']}{duration(best['seconds'])} ({best['algorithm']}{wrong})"


def _goal(row: Row) -> int:
    best = fastest(row["peers"])
    return GOALS[row["group"]][0 if best and best["seconds"] > SLOW_SECONDS else 1]


def _print_comparison(rows: list[Row]) -> None:
    peers = [peer for peer in PEERS if any(one["peer"] == peer for row in rows for one in row["peers"])]
    print_table(
        ["Case", "Motherlode", *peers, "Speed-up over the fastest", "Target"],
        (
            [
                row["name"],
                duration(row["ours"]),
                *(peer_cell([one for one in row["peers"] if one["peer"] == peer]) for peer in peers),
                ratio,
                f"{_goal(row)}x {ratio.verdict(_goal(row))}",
            ]
            for row in rows
            if (ratio := lead(row))
        ),
    )


def report(rows: list[Row]) -> Iterator[Target]:
    for group, goals in GOALS.items():
        if not (raced := [row for row in rows if row["group"] == group and lead(row)]):
            yield Target(f"File to file, `{group}` cases", "", "No peer ran.", "**not run**")
            continue
        print(f"## File to file: `{group}` cases\n")
        _print_comparison(raced)
        for goal in dict.fromkeys(goals):
            ratios = {row["name"]: ratio for row in raced if _goal(row) == goal and (ratio := lead(row))}
            where = "over" if goal == goals[0] else "up to"
            against = (
                "the fastest peer" if group == "utility" else f"SPMF where it takes {where} {SLOW_SECONDS} s"
            )
            yield from on_each(f"File to file, `{group}` cases, against {against}", ratios, goal)
    faults = [
        [row["name"], f"{one['peer']} ({one['algorithm']})", fault]
        for row in rows
        for one in row["peers"]
        if (fault := one.get("difference") or one.get("failure"))
    ]
    if faults:
        print("## Where a peer failed or gave another answer\n")
        print_table(["Case", "Peer", "What it gave"], faults)
    print("## File to file, by stage\n")
    print_table(
        ["Case", "Itemsets", *map(str.capitalize, STAGES), "All"],
        (
            [row["name"], f"{row['itemsets']:,}", *map(duration, [*row["stages"].values(), row["ours"]])]
            for row in rows
        ),
    )
