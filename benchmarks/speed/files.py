"""From file to file in a warm process, stage by stage, beside the peers."""

import time
from itertools import pairwise
from pathlib import Path
from statistics import median

import motherlode
from benchmarks.blocks import Block, Report
from benchmarks.common import Case, mine, read_options, say, unpacked
from benchmarks.speed.answers import known, of_file, require
from benchmarks.speed.peers import Peers, fastest
from benchmarks.speed.run import Row, Run
from benchmarks.tables import Ratio, duration, print_table

UTILITY, OTHERS = Block("speed/files-utility"), Block("speed/files-others")
BY_STAGE = Block(
    "speed/stages",
    only=(
        *("chess-1m", "chess-10m", "connect", "retail", "bms", "foodmart"),
        *("retail-average", "retail-periodic", "online-retail-bundles"),
    ),
)
GROUPS = ("utility", "average", "questions", "files")
STAGES = ("read", "search", "sort", "write")
PEERS = ("SPMF", "DPHIM", "rusket", "pami")
# A longer run of the product is timed once.
LONG_SECONDS = 1.5


def input_file(case: Case, folder: Path) -> Path:
    """The case's file, unpacked. Where peers read it too, it loses the item names that most cannot parse."""
    path = unpacked(case["file"], folder)
    if "spmf" in case and path.parent == folder:
        lines = path.read_bytes().splitlines()
        path.write_bytes(b"".join(line + b"\n" for line in lines if line[:1].isdigit()))
    return path


def _stages(case: Case, source: Path, target: Path) -> list[float]:
    target.unlink(missing_ok=True)
    moments = [time.perf_counter()]
    data = motherlode.read(source, **read_options(case))
    moments.append(time.perf_counter())
    result = mine(data, case["spec"])
    moments.append(time.perf_counter())
    result.rows(0, 1)  # The first read sorts.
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
        rows.append(row | {"peers": peers.attempts(case, source, run.cap)})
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


def _compare(report: Report, block: Block, rows: list[Row]) -> None:
    peers = [peer for peer in PEERS if any(one["peer"] == peer for row in rows for one in row["peers"])]
    report.table(
        block,
        ["Case", "Motherlode", *peers, "Speed-up over the fastest"],
        (
            [
                row["name"],
                duration(row["ours"]),
                *(peer_cell([one for one in row["peers"] if one["peer"] == peer]) for peer in peers),
                ratio,
            ]
            for row in rows
            if (ratio := lead(row))
        ),
    )


def show(rows: list[Row], report: Report) -> None:
    for block, groups in ((UTILITY, GROUPS[:1]), (OTHERS, GROUPS[1:])):
        if raced := [row for row in rows if row["group"] in groups and lead(row)]:
            _compare(report, block, raced)
    faults = [
        [row["name"], f"{one['peer']} ({one['algorithm']})", fault]
        for row in rows
        for one in row["peers"]
        if (fault := one.get("difference") or one.get("failure"))
    ]
    if faults:
        print_table(["Case", "Peer that failed or differs", "What it gave"], faults)
    report.table(
        BY_STAGE,
        ["Case", "Itemsets", *map(str.capitalize, STAGES)],
        ([row["name"], f"{row['itemsets']:,}", *map(duration, row["stages"].values())] for row in rows),
    )
