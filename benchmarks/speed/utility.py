"""The `utility` cases on one thread, from a loaded dataset to every itemset in memory."""

from collections.abc import Iterator

from benchmarks.common import print_table, read_case
from benchmarks.speed.answers import known
from benchmarks.speed.run import Row, Run, say
from benchmarks.speed.tables import Ratio, Target, duration, in_the_mean, on_each
from benchmarks.speed.yardstick import race

GOAL_ON_EACH, GOAL_IN_THE_MEAN = 2, 4


def measure(run: Run) -> list[Row]:
    rows = []
    for case in run.cases("utility"):
        say(f"  {case['id']}")
        row = race(run, case["id"], read_case(case), case["spec"], known(case))
        rows.append(row | {"refim": row["yardstick"] * case["refim_over_yardstick"]})
    return rows


def over(peer: str, row: Row) -> Ratio:
    return Ratio(row[peer] / row["ours"], row["stopped"])


def report(rows: list[Row]) -> Iterator[Target]:
    print("## The search, on one thread\n")
    print_table(
        ["Case", "Itemsets", "Motherlode", "Yardstick", "Speed-up", "REFIM, estimated", "Speed-up", "2x"],
        (
            [
                row["name"],
                f"{row['itemsets']:,}",
                duration(row["ours"]),
                *(cell for peer in ("yardstick", "refim") for cell in (duration(row[peer]), over(peer, row))),
                over("refim", row).verdict(GOAL_ON_EACH),
            ]
            for row in rows
        ),
    )
    refim, yardstick = ({row["name"]: over(peer, row) for row in rows} for peer in ("refim", "yardstick"))
    yield from on_each("One thread, against REFIM (estimated)", refim, GOAL_ON_EACH)
    yield from in_the_mean("One thread, against REFIM (estimated)", refim, GOAL_IN_THE_MEAN)
    yield from in_the_mean("One thread, against the yardstick", yardstick, 1)
