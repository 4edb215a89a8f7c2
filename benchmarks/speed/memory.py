"""Resident memory while ten million itemsets are mined, sorted and written."""

import re
from collections.abc import Iterator
from pathlib import Path

import motherlode
from benchmarks.common import print_table, read_case
from benchmarks.speed.answers import require
from benchmarks.speed.run import Case, Row, Run, SkipError, in_new_process, say
from benchmarks.speed.tables import Target, verdict

MOST_BYTES = 64
# Flat means that the last nine tenths of a file raise the peak by no more than this: 3 bytes an itemset.
FLAT_BYTES = 30_000_000
FORMATS = ("csv", "parquet")


def _peak() -> int:
    found = re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())
    assert found
    return int(found[1]) * 1024


def _reset_peak() -> int:
    Path("/proc/self/clear_refs").write_text("5")
    return _peak()


def _watch(case: Case) -> Row:
    data = read_case(case)
    for format in FORMATS:  # Loading the kernels and writers is not a cost per itemset.
        list(motherlode.mine(motherlode.sample.path()).stream(format))
    before = _reset_peak()
    result = motherlode.mine(data, progress=False, **case["spec"])
    require(case["id"], len(result), case["itemsets"])
    row = {"name": case["id"], "itemsets": len(result), "mining": _peak() - before}
    result.head(1)
    row["sorted"] = _peak() - before
    for format in FORMATS:
        before = _reset_peak()
        peaks = [_peak() - before for _ in result.stream(format)]
        row[format] = [peaks[len(peaks) // 10], peaks[-1]]
    return row


def measure(run: Run) -> list[Row]:
    rows = []
    for case in run.cases("utility"):
        if case["itemsets"] > 5_000_000:
            say(f"  {case['id']}")
            rows.append(in_new_process(_watch, case))
    if not rows:
        raise SkipError("It needs a case of about ten million itemsets.")
    return rows


def report(rows: list[Row]) -> Iterator[Target]:
    print("## Memory\n")
    writing = [f"Writing {format}: MB added a tenth in, and at the end" for format in FORMATS]
    print_table(
        ["Case", "Itemsets", "Peak bytes an itemset, mining", "With sorting", *writing],
        (
            [
                row["name"],
                f"{row['itemsets']:,}",
                *(f"{row[stage] / row['itemsets']:.0f}" for stage in ("mining", "sorted")),
                *(", ".join(f"{added / 1e6:.0f}" for added in row[format]) for format in FORMATS),
            ]
            for row in rows
        ),
    )
    most = max(row["mining"] / row["itemsets"] for row in rows)
    yield Target(
        "Memory while mining", f"{MOST_BYTES} bytes an itemset", f"{most:.0f}", verdict(most <= MOST_BYTES)
    )
    yield flat("Memory while writing", max(row[f][1] - row[f][0] for row in rows for f in FORMATS))


def flat(what: str, growth: float) -> Target:
    goal = f"Flat: up {FLAT_BYTES / 1e6:.0f} MB at most after the first tenth"
    return Target(what, goal, f"up {growth / 1e6:.0f} MB", verdict(growth <= FLAT_BYTES))
