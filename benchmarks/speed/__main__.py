"""Time Motherlode beside its peers, check that the answers agree, and print the tables as Markdown."""

import argparse
import os
import sys
import tempfile
import traceback
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.common import print_table
from benchmarks.speed import SECTIONS, hardware
from benchmarks.speed.answers import WrongAnswerError
from benchmarks.speed.run import Run, SkipError, say, timed
from benchmarks.speed.tables import Target


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add(
        "--out",
        type=Path,
        metavar="DIR",
        help="keep each section's figures here, and report all that it holds",
    )
    add(
        "--only",
        nargs="*",
        choices=SECTIONS,
        default=SECTIONS,
        help="with none, only report what --out holds",
    )
    add("--chart", type=Path, metavar="SVG", help="draw the chart here")
    add("--spmf", type=Path, metavar="JAR")
    add("--dphim", metavar="COMMAND", help="the program that DPHIM's build makes")
    add("--peer-python", type=Path, metavar="PATH", help="an interpreter that has pami and rusket")
    add("--all-algorithms", action="store_true", help="try more of each peer's algorithms; takes far longer")
    add("--cap", type=float, default=8, metavar="SECONDS", help="when to stop a peer (default: 8)")
    add("--rounds", type=int, default=5, help="of a run that takes 0.4 s (default: 5)")
    add("--lines", type=int, default=10_000_000, help="of the largest generated dataset")
    add("--cases", nargs="+", dest="only_cases", metavar="ID", help="only these cases")
    return parser


def measure(run: Run, section: str) -> dict[str, Any]:
    """One section's failure does not cost the others their figures."""
    try:
        return {"figures": import_module(f"{__package__}.{section}").measure(run)}
    except SkipError as reason:
        return {"skipped": str(reason)}
    except WrongAnswerError as failure:
        say(message := f"Wrong answer. {failure}")
        return {"failed": message}
    except Exception as failure:
        traceback.print_exc()
        return {"failed": repr(failure)}


def report(records: dict[str, dict[str, Any]]) -> None:
    machines: dict[str, list[str]] = {}
    targets: list[Target] = []
    for section, record in records.items():
        machines.setdefault(record["hardware"], []).append(section)
        if "figures" in record:
            targets += import_module(f"{__package__}.{section}").report(record["figures"])
        elif "skipped" in record:
            targets.append(Target(f"Section `{section}`", "", record["skipped"], "**not run**"))
        else:
            targets.append(
                Target(f"Section `{section}`", "", " ".join(record["failed"].split()), "**failed**")
            )
    print("## Targets\n")
    print_table(["What", "Target", "Measured", "Verdict"], targets)
    print("## Hardware\n")
    for machine, sections in machines.items():
        print(f"- {machine}. Sections: {', '.join(sections)}.")


def main(arguments: list[str] | None = None) -> int:
    options = vars(parser().parse_args(arguments))
    wanted, chart, out = (options.pop(name) for name in ("only", "chart", "out"))
    with tempfile.TemporaryDirectory(prefix="motherlode-speed-") as scratch:
        run = Run(out=out or Path(scratch), scratch=Path(scratch), **options)
        run.out.mkdir(parents=True, exist_ok=True)
        for section in (section for section in SECTIONS if section in wanted):
            say(f"Section {section}")
            conditions = {"hardware": hardware.describe(), "load_before": os.getloadavg()[0]}
            record, seconds = timed(measure, run, section)
            run.save(section, {**conditions, "seconds": seconds, **record})
            say(f"Section {section} took {seconds:.0f} s")
        records = {section: record for section in SECTIONS if (record := run.saved(section))}
    report(records)
    if chart:
        from benchmarks.speed.chart import draw

        draw({section: record.get("figures") for section, record in records.items()}, chart)
    return int(any("failed" in record for record in records.values()))


if __name__ == "__main__":
    sys.exit(main())
