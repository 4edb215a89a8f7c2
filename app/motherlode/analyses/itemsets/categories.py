"""The categories that a spec speaks of, as numbers."""

import numpy as np
import polars as pl

from motherlode.analyses.spec import Spec
from motherlode.core.arrays import Int32s
from motherlode.core.dataset import Dataset
from motherlode.core.errors import SpecError
from motherlode.core.frames import Labels
from motherlode.core.keys import find_items, matching_form
from motherlode.core.messages import Message

_FIELDS = ("span_categories", "include_categories", "exclude_categories")


def categories_of(data: Dataset, spec: Spec, notes: list[Message]) -> tuple[Int32s, Int32s, Int32s]:
    """Each item's category or -1, those to include, and those to exclude. All are empty if none is asked."""
    if not (given := [field for field in _FIELDS if getattr(spec, field)]):
        return (none := np.empty(0, np.int32)), none, none
    form = matching_form(pl.col("category"), data.case_sensitive)
    items = data.items.select("category", number=form.rank("dense").cast(pl.Int32) - 1)
    if (lacking := items["number"].null_count()) == data.item_count:
        cures = [{field: Spec.model_fields[field].default for field in given}]
        template = "[{field}] needs categories, and this data has none."
        raise SpecError(Message("no_categories", template, field=given[0], cures=cures), field=given[0])
    if lacking and spec.span_categories:
        template = "Items with no category count towards none: {count:,} in all."
        notes.append(Message("items_without_category", template, count=lacking))

    known = items.drop_nulls().unique("number", keep="first").sort("number")
    as_items = known.select("category", key="category", name=pl.lit(None, pl.String))
    names = Labels(as_items, 0, data.case_sensitive)
    wanted = find_items(names, spec.include_categories, "include_categories", noun="category")
    unwanted = find_items(names, spec.exclude_categories, "exclude_categories", notes, noun="category")
    for number in set(wanted) & set(unwanted):
        name = known["category"][number]
        message = Message("included_and_excluded", "{item!r} is both included and excluded.", item=name)
        raise SpecError(message, field="exclude_categories")
    numbers = items["number"].fill_null(-1).to_numpy(writable=True)
    return numbers, np.unique(np.array(wanted, np.int32)), np.array(unwanted, np.int32)
