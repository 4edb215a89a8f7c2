"""The search, and each analysis of a generated shop's sales, on 1, 2, 4, ... threads."""

from dataclasses import replace
from functools import partial
from typing import Any

import motherlode
from benchmarks import shop
from benchmarks.blocks import Block, Report
from benchmarks.common import Case, mine, read_case, say, side_by_side, timed
from benchmarks.hardware import available_cores
from benchmarks.speed.answers import known, of_result, require
from benchmarks.speed.run import Row, Run
from benchmarks.speed.wide import Question, analyses, digest_of
from benchmarks.tables import Ratio, duration
from motherlode import Dataset

THREADS, ANALYSES = Block("speed/threads"), Block("speed/threads-large")
# No answer is known for these, so every thread count is held to that of one thread.
LONGER = [
    {"id": "connect-longer", "file": "data/connect.txt.gz", "spec": {"min_utility": 6_000_000}},
    {
        "id": "chess-average-longer",
        "file": "data/chess.txt.gz",
        "spec": {"measure": "average_utility", "min_utility": 35_000},
    },
]


def _search(data: Dataset, spec: dict[str, Any]) -> None:
    mine(replace(data), spec)


def _row(run: Run, case: Case, counts: list[int]) -> Row:
    say(f"  {case['id']}")
    data = read_case(case)
    specs = [{"max_results": 20_000_000, **case["spec"], "threads": count} for count in counts]
    answer = of_result(mine(data, specs[0]))
    if "itemsets" in case:
        require(case["id"], answer, known(case))
    for spec in specs[1:]:
        require(f"{case['id']} on {spec['threads']} threads", of_result(mine(data, spec)), answer)
    return {"name": case["id"], "rows": answer.itemsets} | _times(run, data, specs)


def _times(run: Run, data: Dataset, specs: list[dict[str, Any]]) -> Row:
    _, seconds = timed(_search, data, specs[0])
    medians = side_by_side(*(partial(_search, data, spec) for spec in specs), rounds=run.rounds_for(seconds))
    return {"threads": [spec["threads"] for spec in specs], "seconds": medians}


def _analysis(run: Run, data: Dataset, question: Question, counts: list[int]) -> Row:
    say(f"  {question.name}")
    specs, files = [question.spec | {"threads": count} for count in counts], []
    for spec in specs:
        (result := mine(data, spec)).write(target := run.scratch / "threads.csv")
        files.append(digest_of(target))
        require(f"{question.name} on {spec['threads']} threads", files[-1], files[0])
    return {"name": question.name, "rows": len(result)} | _times(run, data, specs)


def _analyses(run: Run, counts: list[int]) -> list[Row]:
    if not any(run.wants({"id": question.id}) for question in analyses(0)):
        return []
    shop.sales(run.lines).sink_parquet(path := run.scratch / "threads.parquet")
    data = motherlode.read(path, keep=["store"])
    questions = [one for one in analyses(data.transaction_count) if run.wants({"id": one.id})]
    return [_analysis(run, data, question, counts) for question in questions if not question.explain]


def measure(run: Run) -> dict[str, Any]:
    counts = [2**power for power in range(max(2, available_cores()).bit_length())]
    searches = [_row(run, case, counts) for case in [*run.cases("utility"), *filter(run.wants, LONGER)]]
    return {"searches": searches, "lines": run.lines, "analyses": _analyses(run, counts)}


def _cells(row: Row) -> list[str | Ratio]:
    alone, *others = row["seconds"]
    return [row["name"], f"{row['rows']:,}", duration(alone), *(Ratio(alone / seconds) for seconds in others)]


def show(figures: dict[str, Any], report: Report) -> None:
    for block, rows, header in (
        (THREADS, figures["searches"], ["Case", "Itemsets"]),
        (ANALYSES, figures["analyses"], [f"Of {figures['lines']:,} lines", "Rows"]),
    ):
        if rows:
            more = [f"{count} threads" for count in rows[0]["threads"][1:]]
            report.table(block, [*header, "1 thread", *more], list(map(_cells, rows)))
