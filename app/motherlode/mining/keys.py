"""How item keys are matched and ordered."""

import re
from collections.abc import Sequence

import polars as pl

from motherlode.errors import SpecError
from motherlode.mining.dataset import Dataset


def matching_form(text: pl.Expr, case_sensitive: bool) -> pl.Expr:
    """Keys with the same matching form are one item."""
    tidy = text.str.strip_chars().str.normalize("NFC")
    return tidy if case_sensitive else tidy.str.to_lowercase()


def natural_order(keys: pl.Series) -> pl.Series:
    """The positions of `keys` when sorted with runs of digits compared as numbers: 2 before 10."""

    def parts(key: str) -> tuple[list[str | int], str]:
        return [int(p) if n % 2 else p for n, p in enumerate(re.split(r"([0-9]+)", key.lower()))], key

    listed = keys.to_list()
    return pl.Series(sorted(range(len(listed)), key=lambda n: parts(listed[n])), dtype=pl.UInt32)


def find_items(data: Dataset, wanted: Sequence[str], field: str) -> list[int]:
    """The id of each wanted item, given by key. Raises a `SpecError` on `field` for an unknown one."""
    if not wanted:
        return []
    form = matching_form(pl.col("key"), data.case_sensitive)
    ids = {key: n for n, key in enumerate(data.items.select(form).to_series())}
    forms = pl.DataFrame({"key": wanted}).select(form).to_series()
    for text, key in zip(wanted, forms, strict=True):
        if key not in ids:
            raise SpecError(f"{field}: the data has no item {text!r}.", field=field)
    return [ids[key] for key in forms]
