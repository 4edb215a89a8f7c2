"""A made-up grocer's sales export to try things on. `generator.py` makes it."""

from pathlib import Path


def path() -> Path:
    """The bundled CSV, which reads with no options."""
    return Path(__file__).with_name("sales.csv")
