"""Whole numbers that have gained a point: pandas and spreadsheets write 7 as 7.0 if its column has a blank.

Stored hashes of customers depend on `without_point`, so what it takes off must not change.
"""

import re

import polars as pl

_POINTED = r"^(-?[0-9]+)[{points}]0+$"
# No whole number becomes 2.1, 2.10 or 01.0, and 1.000 may be a thousand.
_FRACTION = r"^-?(?:[0-9]+[.,](?:[0-9]?[1-9]|[1-9]0|[0-9]{3,})|0[0-9]+[.,][0-9]+)$"
_POINTED_TEXT, _FRACTION_TEXT = re.compile(_POINTED.format(points=".,")), re.compile(_FRACTION)


def without_point(text: pl.Expr, points: str = ".,") -> pl.Expr:
    return text.str.replace(_POINTED.format(points=points), "$1")


def whole_code(code: str) -> str:
    """`without_point` for one item's code, which may be a true fraction."""
    return code if _FRACTION_TEXT.match(code) else _POINTED_TEXT.sub(r"\1", code)


def has_decimals(codes: pl.Series) -> bool:
    """A quick test, at any width of digits. Where it fails, nothing else here has any effect."""
    return bool(codes.str.contains(r"^\W?\d+\W\d+$").any())


def has_fractions(codes: pl.Series) -> bool:
    """Code 2.1 shows that 2.0 beside it is no whole number which has gained a point."""
    return bool(codes.str.contains(_FRACTION).any())
