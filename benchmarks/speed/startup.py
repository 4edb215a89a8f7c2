"""Whole processes of the command line: help, a small run, and the first run, which compiles."""

from collections.abc import Iterator
from functools import partial

from benchmarks.common import side_by_side
from benchmarks.speed.answers import of_file, require
from benchmarks.speed.run import Row, Run, command_line, timed
from benchmarks.speed.tables import Target, duration, verdict

# "At once" is taken as half a second.
GOALS = {
    "help": ("`motherlode --help`", 0.5),
    "small": ("`motherlode mine --sample`, once compiled", 2),
    "first": ("The first run, with compilation", 60),
}


def measure(run: Run) -> Row:
    mine = partial(command_line, "mine", "--sample", MOTHERLODE_CACHE_DIR=str(run.scratch / "empty-cache"))
    fresh, cached = run.scratch / "fresh.txt", run.scratch / "cached.txt"
    _, first = timed(mine, "-o", fresh)
    mine("-o", cached)
    require("The sample, from cached kernels", of_file(cached), of_file(fresh))
    helping, small = side_by_side(partial(command_line, "--help"), mine, rounds=run.rounds)
    return {"help": helping, "small": small, "first": first}


def report(seconds: Row) -> Iterator[Target]:
    for name, (what, goal) in GOALS.items():
        yield Target(what, f"{goal:g} s", duration(seconds[name]), verdict(seconds[name] <= goal))
