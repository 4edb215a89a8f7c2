"""What every benchmark needs: the reference cases, a stopwatch, and Markdown tables."""

import json
import os
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import motherlode


def reference(name: str) -> Path:
    """A file of the reference folder, such as `data/chess.txt.gz`."""
    if not (folder := os.environ.get("MOTHERLODE_REFERENCE")):
        raise SystemExit("Set MOTHERLODE_REFERENCE to the folder that holds cases.json and data/.")
    return Path(folder) / name


def cases(*groups: str) -> list[dict[str, Any]]:
    return [
        case for case in json.loads(reference("cases.json").read_text())["cases"] if case["group"] in groups
    ]


def read_options(case: dict[str, Any]) -> dict[str, Any]:
    return {
        key: reference(value) if key == "catalog" else value for key, value in case.get("read", {}).items()
    }


def read_case(case: dict[str, Any]) -> Any:
    return motherlode.read(reference(case["file"]), **read_options(case))


def side_by_side(*contenders: Callable[[], object], rounds: int = 5) -> list[float]:
    """Each contender's median seconds. They take turns, so that a noisy moment falls on all alike."""
    seconds: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds):
        for contender, taken in zip(contenders, seconds, strict=True):
            began = time.perf_counter()
            contender()
            taken.append(time.perf_counter() - began)
    return [statistics.median(taken) for taken in seconds]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is made."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
