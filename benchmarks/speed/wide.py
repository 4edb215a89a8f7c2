"""Every measure, constraint, swarm, reader and writer, on generated orders of three sizes.

No answer is known for these, so the readers, the library, the command line and HTTP are held to each other.
"""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

import numpy as np
import polars as pl

import motherlode
from benchmarks.common import print_table
from benchmarks.reading import ITEMS, write_files
from benchmarks.service_common import Caller, serving
from benchmarks.speed.answers import Answer, of_file, require
from benchmarks.speed.run import Row, Run, command_line, say, timed
from benchmarks.speed.tables import Target, duration, verdict
from motherlode.cli.output import as_flags
from motherlode.formats.writers import ResultFormat
from motherlode.mining.cores import available_cores
from motherlode.mining.dataset import Dataset

SMALL = 10_000
SWARMS = ("vbpso", "bpso", "afsa")
WRITTEN = {"top_k": 50_000, "max_length": 2}
# Sorting alone takes 12 times as long for ten times the input, and caches miss more often.
MOST_GROWTH = 20
LONG_ENOUGH = 0.5


def questions(data: Dataset, seconds: float) -> dict[str, dict[str, Any]]:
    """The threshold is just above the best basket's worth: any lower, and its subsets alone are billions."""
    threshold = int(np.add.reduceat(data.utilities, data.offsets[:-1]).max()) // 10**data.scale + 1
    times, many = data.transactions["time"], data.transaction_count
    by_average = {"measure": "average_utility"}
    specs = {
        "No goal": {},
        "`min_utility`": {"min_utility": threshold},
        "`top_k`": {"top_k": 10, "min_support": 2},
        "Average utility": by_average | {"min_utility": threshold // 10},
        "`beta` and `glmau`": by_average | {"beta": 100, "glmau": threshold // 10},
        "Support": {"measure": "support", "min_support": max(3, many // 100_000)},
        "Lengths": {"top_k": 1000, "min_length": 3, "max_length": 5, "min_support": 2},
        "`include`": {"include": ["SKU-0"]},
        "`exclude`": {"exclude": ["SKU-0", "SKU-1"]},
        "`closed`": {"closed": True, "min_utility": threshold // 2},
        "Periods": {"max_period": many // 20},
        "`level`": {"level": "category"},
        "`span_categories`": {"span_categories": True},
        "`since` and `where`": {"since": times[many // 2].isoformat(), "where": {"store": ["1", "2", "3"]}},
    }
    swarms = {
        name: {"algorithm": name, "min_utility": threshold, "time_limit": seconds / 4} for name in SWARMS
    }
    return {name: {"time_limit": seconds} | spec for name, spec in (specs | swarms).items()}


def generate(lines: int, folder: Path) -> dict[str, Path]:
    """The reading benchmark's files, and the same orders as Parquet, with categories and stores."""
    table, spmf = write_files(lines, folder)
    number = pl.col("sku").str.strip_prefix("SKU-").cast(pl.Int64)
    orders = pl.scan_csv(table).with_columns(
        category=pl.format("Aisle {}", number % 200), store=pl.col("order") % 10
    )
    orders.sink_parquet(parquet := folder / "orders.parquet")
    return {"CSV": table, "SPMF": spmf, "Parquet": parquet}


class Trial:
    """One size of data. Only the largest goes `everywhere`, as each process has to read it again."""

    def __init__(self, run: Run, lines: int, everywhere: bool) -> None:
        self.run, self.everywhere = run, everywhere
        self.files, self.target = generate(lines, run.scratch), run.scratch / "wide.txt"
        self.data = motherlode.read(self.files["Parquet"], keep="store")

    def rows(self) -> Iterator[Row]:
        for name, spec in questions(self.data, self.run.cap).items():
            yield self._ask(name, spec)
        expected = self._answer(motherlode.mine(self.data, progress=False))
        for name, path in self.files.items():
            data, seconds = timed(motherlode.read, path)
            require(f"Read as {name}", self._answer(motherlode.mine(data, progress=False)), expected)
            yield {"name": f"Reading {name}", "library": seconds}
        result = motherlode.mine(self.data, progress=False, **WRITTEN)
        for format in get_args(ResultFormat):
            _, seconds = timed(result.write, self.target, format)
            yield {"name": f"Writing {format}", "library": seconds, "itemsets": len(result)}
        if self.everywhere:
            yield {"name": "No goal, over HTTP from CSV", "http": self._over_http(expected)}

    def _answer(self, result: motherlode.Result) -> Answer:
        result.write(self.target)
        return of_file(self.target)

    def _ask(self, name: str, spec: dict[str, Any]) -> Row:
        result, seconds = timed(motherlode.mine, self.data, progress=False, **spec)
        row = {"name": name, "spec": spec, "library": seconds, "itemsets": len(result)}
        if self.everywhere and result.stop_reason != "time_limit":
            expected, flags = self._answer(result), shlex.split(as_flags(spec | {"time_limit": 600}))
            _, row["command"] = timed(command_line, "mine", self.files["Parquet"], *flags, "-o", self.target)
            require(f"{name}, on the command line", of_file(self.target), expected)
        say(f"    {row}")
        return row | {"stop_reason": result.stop_reason}

    def _over_http(self, expected: Answer) -> Row:
        content = self.files["CSV"].read_bytes()
        with serving("self-contained", cores=available_cores()) as site:
            caller = Caller(site)
            caller.wait(caller.submit(caller.upload(motherlode.sample.path().read_bytes()), {}))
            dataset, upload = timed(caller.upload, content)
            job, mining = timed(lambda: caller.wait(caller.submit(dataset, {})))
            found, download = timed(
                lambda: caller.open("GET", f"/v1/jobs/{job['id']}/result?format=spmf").read()
            )
        self.target.write_bytes(found)
        require("Over HTTP", of_file(self.target), expected)
        return {"upload": upload, "job": mining, "download": download}


def measure(run: Run) -> list[Row]:
    sample = motherlode.read(motherlode.sample.path())
    for spec in ({}, *({"algorithm": name, "min_utility_share": 0.1} for name in SWARMS)):
        result = motherlode.mine(sample, progress=False, **spec)
    for format in get_args(ResultFormat):
        list(result.stream(format))
    sizes = []
    for lines in (SMALL, run.lines // 10, run.lines):
        say(f"  {lines:,} lines")
        sizes.append({"lines": lines, "rows": list(Trial(run, lines, lines == run.lines).rows())})
    return sizes


def report(sizes: list[Row]) -> Iterator[Target]:
    print(f"## Generated orders over {ITEMS:,} items\n")
    lines, steep, unfinished = [], [], []
    for small, tenth, large in zip(*(size["rows"] for size in sizes), strict=False):
        growth, name = large["library"] / tenth["library"], large["name"]
        if growth > MOST_GROWTH and large["library"] > LONG_ENOUGH:
            steep.append(f"{name} {growth:.0f} times")
        stopped = [row.get("stop_reason") == "time_limit" for row in (small, tenth, large)]
        if any(stopped) and name not in SWARMS:
            unfinished.append(name)
        cells = [
            duration(row["library"]) + ", out of time" * late
            for row, late in zip((small, tenth, large), stopped, strict=True)
        ]
        count = f"{large['itemsets']:,}" if "itemsets" in large else ""
        lines.append(
            [name, *cells, f"{growth:.1f}", count, duration(large["command"]) if "command" in large else ""]
        )
    library = [f"Library, {size['lines']:,} lines" for size in sizes]
    print_table(["What", *library, "Last step's growth", "Itemsets, largest", "Command line, largest"], lines)
    served = sizes[-1]["rows"][-1]
    print_table(
        ["What", "Upload", "Job", "Download"], [[served["name"], *map(duration, served["http"].values())]]
    )
    goal = f"At most {MOST_GROWTH} times as long, where it takes over {LONG_ENOUGH} s"
    yield Target("Ten times the lines", goal, ", ".join(steep) or "all within it", verdict(not steep))
    measured = f"out of time: {', '.join(unfinished)}" if unfinished else "all finished"
    yield Target(
        "Exact searches of generated orders",
        "Each finishes within the cap",
        measured,
        verdict(not unfinished),
    )
