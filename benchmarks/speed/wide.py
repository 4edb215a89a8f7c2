"""Every analysis, measure, constraint, swarm and writer, on a generated shop's sales at two sizes.

No answer is known for these. So the library, the command line and HTTP must write the same file, and a
dataset that was appended to must answer as one that was read whole.
"""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

import motherlode
from benchmarks import shop
from benchmarks.blocks import Block, Report
from benchmarks.common import BY_UTILITY, FORMATS, SWARMS, mine, say, timed
from benchmarks.hardware import available_cores
from benchmarks.service_common import serving
from benchmarks.speed.answers import require
from benchmarks.speed.interfaces import CommandLine, Http, Library, Spec
from benchmarks.speed.run import Row, Run
from benchmarks.tables import duration

ANALYSES, CONSTRAINTS = Block("speed/large"), Block("speed/large-constraints")
LIBRARY = Library()
BY_GAIN = {"measure": "gain"}
# Thresholds are round figures, the same at every size.
# Without a least support, the subsets of one long order would be billions.
THRESHOLD = {"min_utility_share": 0.0001, "min_support": 5}
WRITTEN = {"measure": "support", "top_k": 50_000, "max_length": 2}


class Question(NamedTuple):
    id: str
    name: str
    spec: Spec
    explain: bool = False


def analyses(orders: int) -> list[Question]:
    """Every interface is asked these."""
    rules, sequences = {"find": "rules", "measure": "expected_utility"}, {"find": "sequences"} | BY_UTILITY
    sure = {"min_support": max(5, orders // 10_000), "min_confidence": 0.2}
    changes = BY_GAIN | {"find": "changes", "after": {"since": shop.LAST_QUARTER}}
    return [
        Question("gain", "Gain", BY_GAIN),
        Question("offers", "Rules, ten for each item", rules),
        Question("rules", "Rules, by support and confidence", rules | sure),
        Question("changes", "Changes in the last quarter", changes),
        Question("months", "`by` month", BY_GAIN | {"by": "month"}),
        Question("stores", "`by` store", BY_GAIN | {"by": "store"}),
        Question("sequences", "Sequences", sequences),
        Question("explained", "Utility, explained", BY_UTILITY | THRESHOLD, explain=True),
    ]


def constraints(orders: int, seconds: float) -> list[Question]:
    """Only the library is asked these. They rank by utility unless they say otherwise."""
    by_average = {"measure": "average_utility"}
    specs = {
        "No goal": {},
        "`min_utility_share`": THRESHOLD,
        "`top_k`": {"top_k": 10, "min_support": 2},
        "Average utility": by_average | THRESHOLD,
        "`beta` and `glmau`": by_average
        | {"beta": orders // 1000 + 1, "glmau": orders // 1000, "min_support": 5},
        "Support": {"measure": "support", "min_support": max(5, orders // 10_000)},
        "50,000 single items and pairs": {"top_k": 50_000, "max_length": 2},
        "Lengths": {"top_k": 1000, "min_length": 3, "max_length": 5, "min_support": 2},
        "`min_customers`": {"min_customers": 10},
        "`include`": {"include": ["SKU-0"]},
        "`exclude`": {"exclude": ["SKU-0", "SKU-1"]},
        "`closed`": THRESHOLD | {"closed": True},
        "Periods": {"max_period": orders // 20},
        "`level`": {"level": "category"},
        "`level`, by gain": BY_GAIN | {"level": "category"},
        "`span_categories`": {"span_categories": True},
        "`since` and `where`": {"since": "-6m", "where": {"store": ["1", "2", "3"]}},
        "`holdout`, by gain": BY_GAIN | {"holdout": 0.25},
        **{name: THRESHOLD | {"algorithm": name, "time_limit": seconds / 4} for name in SWARMS},
    }
    return [Question("constraints", name, BY_UTILITY | spec) for name, spec in specs.items()]


def write_files(lines: int, folder: Path) -> tuple[Path, list[Path]]:
    """The year as Parquet, and the same as three CSV files, the last two of a day's orders each."""
    shop.sales(lines).sink_parquet(whole := folder / "year.parquet")
    year = pl.scan_parquet(whole)
    orders = year.select(pl.max("order")).collect().item() + 1
    day = max(1, orders // shop.DAYS)
    parts = {"earlier": (0, orders - 2 * day), "yesterday": (orders - 2 * day, orders - day)}
    parts["today"] = (orders - day, orders)
    for name, span in parts.items():
        year.filter(pl.col("order").is_between(*span, closed="left")).sink_csv(
            folder / f"{name}.csv", float_precision=2, datetime_format="%F %T"
        )
    return whole, [folder / f"{name}.csv" for name in parts]


def digest_of(path: Path) -> str:
    content = path.read_bytes()
    return f"{len(content):,} bytes with the digest {hashlib.sha256(content).hexdigest()[:12]}"


class Trial:
    """One size of data. With `rehearse`, each step first runs untimed, to compile or load its kernels."""

    def __init__(self, run: Run, lines: int, others: list[CommandLine | Http], rehearse: bool) -> None:
        self.run, self.others, self.rehearse = run, others, rehearse
        self.whole, self.parts = write_files(lines, run.scratch)
        self.target, self.data = run.scratch / "wide.csv", {}

    def analyses(self) -> Iterator[Row]:
        *earlier, today = self.parts
        loading, appending = {}, {}
        for way in (LIBRARY, *self.others):
            loaded, loading[way.name] = self._timed(way, way.load, earlier)
            self.data[way.name], appending[way.name] = self._timed(way, way.append, loaded, today)
        yield {"name": "Importing CSV", "seconds": loading}
        yield {"name": "Appending a day", "seconds": appending}
        for question in analyses(self.data[LIBRARY.name].transaction_count):
            if self.run.wants({"id": question.id}):
                yield self._ask(question, self.others)

    def constraints(self) -> Iterator[Row]:
        data = self.data[LIBRARY.name]
        for question in constraints(data.transaction_count, self.run.cap):
            yield self._ask(question, [])
        result = mine(data, WRITTEN)
        for format in FORMATS:
            _, seconds = self._timed(LIBRARY, result.write, self.target, format)
            yield {"name": f"Writing {format}", "seconds": {LIBRARY.name: seconds}, "found": len(result)}
        result.write(self.target)
        expected = digest_of(self.target)
        whole, seconds = self._timed(LIBRARY, LIBRARY.load, [self.whole])
        mine(whole, WRITTEN).write(self.target)
        require("Read whole, from Parquet", digest_of(self.target), expected)
        yield {"name": "Importing Parquet", "seconds": {LIBRARY.name: seconds}}

    def _timed(self, way: object, work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
        if self.rehearse and not isinstance(way, CommandLine):  # Each command is a new process anyway.
            work(*arguments)
        return timed(work, *arguments)

    def _ask(self, question: Question, others: list[CommandLine | Http]) -> Row:
        """A search that ran out of time has no answer that another must repeat."""

        def through(way: Library | CommandLine | Http, spec: Spec) -> tuple[Any, float]:
            self.target.unlink(missing_ok=True)
            return self._timed(way, way.ask, self.data[way.name], spec, question.explain, self.target)

        result, taken = through(LIBRARY, {"time_limit": self.run.cap} | question.spec)
        say(f"    {question.name}: {len(result):,} rows in {duration(taken)}")
        seconds, expected = {LIBRARY.name: taken}, digest_of(self.target)
        for way in others if result.stop_reason != "time_limit" else []:
            _, seconds[way.name] = through(way, question.spec)
            require(f"{question.name} ({way.name})", digest_of(self.target), expected)
        return {"name": question.name, "seconds": seconds, "found": len(result), "stop": result.stop_reason}


def measure(run: Run) -> list[Row]:
    sizes = []
    with serving("self-contained", cores=available_cores()) as site, motherlode.Client(site.url) as client:
        for lines in (run.lines // 10, run.lines):
            say(f"  {lines:,} lines")
            trial = Trial(run, lines, [CommandLine(run.scratch), Http(site, client)], rehearse=not sizes)
            asked = list(trial.analyses())
            constrained = list(trial.constraints()) if run.wants({"id": "constraints"}) else []
            sizes.append({"lines": lines, "analyses": asked, "constraints": constrained})
    return sizes


def _cells(ways: list[str], row: Row) -> list[str]:
    times = [duration(row["seconds"][way]) if way in row["seconds"] else "" for way in ways]
    times[0] += {"time_limit": ", out of time", "max_results": ", cut short"}.get(row.get("stop"), "")
    return [f"{row['found']:,}" if "found" in row else "", *times]


def _growth(tenth: Row, full: Row) -> str:
    if "time_limit" in (tenth.get("stop"), full.get("stop")):
        return ""
    return f"{full['seconds'][LIBRARY.name] / tenth['seconds'][LIBRARY.name]:.1f}"


def show(sizes: list[Row], report: Report) -> None:
    for block, part, ways in (
        (ANALYSES, "analyses", [Library.name, CommandLine.name, Http.name]),
        (CONSTRAINTS, "constraints", [Library.name]),
    ):
        cells = partial(_cells, ways)
        header = [column for size in sizes for column in (f"{size['lines']:,} lines: rows", *ways)]
        pairs = zip(*(size[part] for size in sizes), strict=True)
        if rows := [
            [full["name"], *cells(tenth), *cells(full), _growth(tenth, full)] for tenth, full in pairs
        ]:
            report.table(block, ["What", *header, "Growth, library"], rows)
