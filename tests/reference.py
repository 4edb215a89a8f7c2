"""The public datasets and their known answers, found through MOTHERLODE_REFERENCE."""

import json
import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ["MOTHERLODE_REFERENCE"]) if os.environ.get("MOTHERLODE_REFERENCE") else None
_missing = pytest.mark.skip(reason="MOTHERLODE_REFERENCE does not name the folder of reference datasets")


def path(name):
    """A file of the reference folder, such as `data/chess.txt.gz`. Skips the test if there is none."""
    if FOLDER is None:
        pytest.skip(_missing.kwargs["reason"])
    return FOLDER / name


def cases(*groups):
    """Parameters for `pytest.mark.parametrize`: the cases of these groups."""
    if FOLDER is None:
        return [pytest.param(None, marks=_missing)]
    listed = json.loads((FOLDER / "cases.json").read_text())["cases"]
    return [pytest.param(case, id=case["id"]) for case in listed if case["group"] in groups]


def read(case):
    import motherlode

    options = {key: path(value) if key == "catalog" else value for key, value in case.get("read", {}).items()}
    return motherlode.read(path(case["file"]), **options)
