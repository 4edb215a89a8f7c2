"""Times pami or rusket, once, in the peers' own interpreter. peers.py describes the arguments and output."""

import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

Miner = Callable[[str, str, int], None]


def pami(algorithm: str) -> Miner:
    miner_class = getattr(import_module(f"PAMI.highUtilityPattern.basic.{algorithm}"), algorithm)

    def mine(source: str, target: str, threshold: int) -> None:
        miner = miner_class(source, threshold, " ")
        miner.mine()
        miner.save(target)

    return mine


def rusket() -> Miner:
    """It reads and writes no files, so plain Python does."""
    import_module("pandas")  # It would be imported on the clock.
    miner_class = import_module("rusket").HUPM

    def mine(source: str, target: str, threshold: int) -> None:
        lines = [line.split(":") for line in Path(source).read_text().splitlines()]
        items = [list(map(int, line[0].split())) for line in lines]
        utilities = [list(map(float, line[2].split())) for line in lines]
        found = miner_class(items, utilities, threshold).mine()
        with Path(target).open("w") as file:
            for itemset, utility in zip(found["itemset"], found["utility"], strict=True):
                file.write(f"{' '.join(map(str, itemset))} #UTIL: {utility:.0f}\n")

    return mine


def main(algorithm: str, source: str, target: str, _budget: str, threshold: str) -> None:
    with redirect_stdout(sys.stderr):
        mine = rusket() if algorithm == "HUPM" else pami(algorithm)
        print("ready", file=sys.__stdout__, flush=True)
        began = time.perf_counter()
        mine(source, target, int(threshold))
    print(time.perf_counter() - began, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
