"""What follows a search: naming, writing and explaining."""

import time
import tracemalloc
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa

import motherlode
from benchmarks.blocks import Block, Options, Report
from benchmarks.common import FORMATS, case_named, mine, read_case, side_by_side
from benchmarks.tables import duration
from motherlode import Result

WRITING, EXPLAINING = Block("writing/formats"), Block("writing/explanations")
EXPLAINING_SECONDS = 5


def shop(lines: int = 10_000_000, items: int = 100_000) -> motherlode.Dataset:
    """Baskets of about ten lines, with named items whose popularity follows Zipf's law."""
    random = np.random.default_rng(0)
    popular = (items ** random.random(lines)).astype(np.int64) - 1
    cells = np.unique(random.integers(lines // 10, size=lines) << 32 | random.permutation(items)[popular])
    number = pl.Series(cells & 0xFFFF_FFFF).cast(pl.String)
    columns = {
        "transaction": cells >> 32,
        "item": "SKU-" + number,
        "name": "Product number " + number,
        "utility": random.integers(50, 2000, size=len(cells)) / 100,
    }
    return motherlode.read(pl.DataFrame(columns), **{name: name for name in columns})


def median_time(work: Callable[[], object], rounds: int = 3) -> str:
    return duration(*side_by_side(work, rounds=rounds))


def peak_megabytes(pieces: Iterator[bytes]) -> str:
    """Python's and numpy's peak, plus the most that Arrow holds between pieces."""
    tracemalloc.start()
    before = pa.total_allocated_bytes()
    held = max(pa.total_allocated_bytes() - before for _ in pieces)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{(peak + held) / 1e6:.0f} MB"


def format_rows(results: dict[str, Result]) -> Iterator[list[str]]:
    for format in FORMATS:
        times = [median_time(lambda f=format, r=result: deque(r.stream(f), 0)) for result in results.values()]
        yield [format, *times, peak_megabytes(results["chess"].stream(format))]
    yield ["`to_polars`", *(median_time(result.to_polars) for result in results.values()), ""]


def explanation_row(name: str, result: Result) -> list[str]:
    # The first explanation, of one itemset, is nearly all the building of the index.
    first = median_time(partial(result.head(1).to_polars, explain=True), rounds=1)
    began, done = time.perf_counter(), 0
    # A writer would explain chunks ahead, whose time would count and whose rows would not.
    for chunk in result.chunks(0, len(result), explain=True):
        done += len(chunk)
        if time.perf_counter() - began > EXPLAINING_SECONDS:
            break
    rate = done / (time.perf_counter() - began)
    best = median_time(partial(result.head(100).to_polars, explain=True))
    return [name, first, best, f"{rate:,.0f}", median_time(result.short_list, rounds=1)]


def main() -> None:
    options = Options("writing", __doc__)
    options.add_argument("--lines", type=int, default=10_000_000, help="of the generated shop")
    arguments, chess = options.parse_args(), case_named("chess-1m")
    report = Report.of(options, arguments)
    mine(motherlode.sample.path(), {}).short_list().to_polars(explain=True)  # Loads the kernels.
    many = {"top_k": arguments.lines // 10, "min_length": 2, "max_length": 3, "min_support": 5}
    results = {
        "Sample": mine(motherlode.sample.path(), {}),
        "chess": mine(read_case(chess), chess["spec"]),
        "Shop": mine(shop(arguments.lines), many),
    }
    for result in results.values():
        result.rows(0, 1)  # The first read sorts.
    names = [f"{name}, {len(result):,} itemsets" for name, result in results.items()]
    report.table(WRITING, ["Format", *names, "Peak memory, chess"], format_rows(results))
    report.table(
        EXPLAINING,
        ["Data", "Index", "Best 100", "Itemsets a second", "Short list of 20"],
        (explanation_row(name, result) for name, result in results.items()),
    )


if __name__ == "__main__":
    main()
