"""How item keys are matched and ordered."""

import difflib
from collections.abc import Sequence
from typing import Protocol

import numpy as np
import polars as pl

from motherlode.core.errors import SpecError
from motherlode.core.messages import Message
from motherlode.core.points import has_decimals, has_fractions, whole_code, without_point

# White space, and the invisible characters that exports and web pages leave around a text.
_PADDING = " \t\n\v\f\r\x85\u1680\u2028\u2029\u205f\u3000\0\x1a\ufeff" + "".join(
    map(chr, range(0x2000, 0x200C))
)
_NO_BREAK_SPACES = "[\xa0\u202f]"
# East Asian keyboards type Latin letters and digits at full width.
_NARROW_FORMS = {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)}
_SUGGESTIONS = 3
_NOTED = 5
_LISTS_OF_ITEMS = ("include_categories", "exclude_categories", "include", "exclude")


class HasItems(Protocol):
    """A dataset, or as much of one as names its items."""

    @property
    def items(self) -> pl.DataFrame: ...

    @property
    def case_sensitive(self) -> bool: ...


def tidy_form(text: pl.Expr) -> pl.Expr:
    """Text as it is stored: trimmed, and in one Unicode form."""
    return text.str.replace_all(_NO_BREAK_SPACES, " ").str.strip_chars(_PADDING).str.normalize("NFC")


def matching_form(text: pl.Expr, case_sensitive: bool) -> pl.Expr:
    """Texts with the same matching form are one key, category or value."""
    if case_sensitive:
        return tidy_form(text)
    # Polars cannot fold case, but a round trip through capitals does: ẞ, ß and SS all end as ss.
    folded = text.str.to_lowercase().str.to_uppercase().str.to_lowercase()
    return tidy_form(folded.str.replace_many(_NARROW_FORMS))


def item_form(key: pl.Expr, case_sensitive: bool, keeps_points: bool) -> pl.Expr:
    """Keys with the same item form are one item."""
    form = matching_form(key, case_sensitive)
    return form if keeps_points else without_point(form)


def points_matter(keys: pl.Series) -> bool:
    """Whether a list of distinct items shows that 7.0 is not 7: it has a true fraction, or both of a pair."""
    if not has_decimals(keys):
        return False
    forms = pl.select(matching_form(pl.lit(keys), False).unique()).to_series()
    return has_fractions(forms) or pl.select(without_point(pl.lit(forms)).n_unique()).item() < len(forms)


def natural_order(keys: pl.Series) -> pl.Series:
    """The positions of `keys` when sorted with runs of digits compared as numbers: 2 before 10."""
    key = pl.col("key")
    # The short way, for numbers that all have the same stem, or none: SKU-2 and SKU-10.
    stem = keys[0].rstrip("0123456789") if len(keys) else ""
    numbers = keys.str.strip_prefix(stem).cast(pl.UInt64, strict=False)
    if not numbers.null_count() and (stem + numbers.cast(pl.String)).equals(keys):
        return numbers.arg_sort()
    if not keys.str.contains("[0-9]").any():
        return keys.to_frame("key").select(pl.arg_sort_by(key.str.to_lowercase(), key)).to_series()
    # A number sorts before any character, then by its count of digits, then by the digits.
    run, digits = pl.element(), pl.element().str.strip_chars_start("0")
    number = pl.lit("\0") + digits.str.len_bytes().cast(pl.String).str.zfill(8) + digits
    runs = key.str.to_lowercase().str.extract_all("[0-9]+|[^0-9]+")
    sortable = runs.list.eval(pl.when((run >= "0") & (run < ":")).then(number).otherwise(run)).list.join("")
    return keys.to_frame("key").select(pl.arg_sort_by(sortable, key)).to_series()


def find_items(
    data: HasItems, wanted: Sequence[str], field: str, notes: list[Message] | None = None, noun: str = "item"
) -> list[int]:
    """The id of each wanted item, given by key, or by a name that no other item has.

    Raises a `SpecError` on `field` for any other. Given `notes`, one that the data lacks is only noted there.
    """
    if not wanted:
        return []
    ids = _ids(data, wanted)

    def cures(text: str, others: list[str]) -> list[dict[str, list[str]]]:
        usable = [other for other, found in zip(others, _ids(data, others), strict=True) if len(found) == 1]
        lists = ([other if one == text else one for one in wanted] for other in usable)
        return [{field: items} for items in lists] if field in _LISTS_OF_ITEMS else []

    absent = 0
    for text, found in zip(wanted, ids, strict=True):
        if len(found) > 1:
            keys = data.items["key"].gather(found[:20]).to_list()
            message = Message(
                "ambiguous_item",
                "[{field}]: {count:,} items are called {item!r}. Give one's key: {keys}.",
                field=field,
                count=len(found),
                item=text,
                keys=", ".join(keys),
                cures=cures(text, keys),
            )
            raise SpecError(message, field=field, candidates=keys)
        if not found and (absent := absent + 1) <= _NOTED:
            near = _near_matches(text, data.items)
            hint = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
            message = Message(
                "no_such_item",
                "[{field}]: the data has no {noun} {item!r}.{hint}",
                noun=noun,
                field=field,
                item=text,
                hint=hint,
                cures=cures(text, near),
            )
            if notes is None:
                raise SpecError(message, field=field, candidates=near)
            notes.append(message)
    if notes is not None and absent > _NOTED:
        template = "[{field}]: the data lacks {count:,} more of these."
        notes.append(Message("no_such_items", template, field=field, count=absent - _NOTED))
    return [found[0] for found in ids if found]


class KnownItems:
    """Looks items up as `find_items` does, many times over, and passes over any that it would refuse."""

    def __init__(self, data: HasItems) -> None:
        self._forms = [
            matching_form(pl.col("key"), data.case_sensitive),
            matching_form(pl.col("name"), False),
        ]
        numbered, self._case_sensitive = data.items.with_row_index("id"), data.case_sensitive
        self._by_key: dict[str, int] = dict(numbered.select("key", "id").iter_rows())
        self._by_form: list[dict[str, int]] = [
            dict(
                numbered.select(form.alias("form"), "id").drop_nulls().unique("form", keep="none").iter_rows()
            )
            for form in self._forms
        ]
        self._by_code = _ids_by_whole_code(data)

    def __call__(self, texts: Sequence[str]) -> list[int]:
        ids = [self._by_key[text] for text in texts if text in self._by_key]
        if others := [text for text in texts if text not in self._by_key]:
            by_key, by_name = self._by_form
            found = (
                by_key.get(key, by_name.get(name, self._by_code.get(whole_code(key))))
                for key, name in self._forms_of(others)
            )
            ids += [item for item in found if item is not None]
        return ids

    def _forms_of(self, texts: list[str]) -> list[tuple[str, ...]]:
        """As a key, and as a name. Plain ASCII is spared a query, which costs more than a recommendation."""
        if not all(text.isascii() and text.isprintable() for text in texts):
            return pl.DataFrame({"key": texts, "name": texts}).select(self._forms).rows()
        return [
            (text if self._case_sensitive else text.lower(), text.lower()) for text in map(str.strip, texts)
        ]


def exact_ids(data: HasItems, keys: Sequence[str]) -> dict[str, int]:
    """Of those that are keys letter for letter. It is one query, since a spec is posed for each group."""
    known = data.items["key"]
    places = np.flatnonzero(known.is_in(list(keys)).to_numpy())
    return {known[place]: place for place in places.tolist()}


def _ids(data: HasItems, texts: Sequence[str]) -> list[list[int]]:
    """For each text, the items of the first way that finds any: exact key, key, name, whole code."""
    exact = exact_ids(data, texts)
    ids = {text: [item] for text, item in exact.items()}
    for column, case_sensitive in (("key", data.case_sensitive), ("name", False)):
        if rest := [text for text in texts if not ids.get(text)]:
            ids.update(zip(rest, _look_up(rest, data, column, case_sensitive), strict=True))
    if rest := [text for text in texts if not ids[text]]:
        by_code = _ids_by_whole_code(data)
        for text, code in zip(rest, map(whole_code, _forms(rest, False)), strict=True):
            ids[text] = [by_code[code]] if code in by_code else []
    return [ids[text] for text in texts]


def _ids_by_whole_code(data: HasItems) -> dict[str, int]:
    """The items whose keys are numbers, unless points matter or the keys are those of categories."""
    keys = data.items["key"]
    categories = data.items.get_column("category", default=keys.clear(len(keys)))
    are_categories = categories.count() and (categories == keys).all()
    if data.case_sensitive or are_categories or points_matter(keys):
        return {}
    numbers = data.items.with_row_index("id").filter(keys.str.contains(r"^[\d\W]+$"))
    return dict(numbers.select(item_form(pl.col("key"), False, False), "id").iter_rows())


def _forms(texts: list[str], case_sensitive: bool) -> pl.Series:
    return pl.select(matching_form(pl.lit(pl.Series(texts, dtype=pl.String)), case_sensitive)).to_series()


def _look_up(asked: list[str], data: HasItems, column: str, case_sensitive: bool) -> list[list[int]]:
    """For each text asked, the ids of the items that have it in `column`."""
    forms = _forms(asked, case_sensitive)
    known = data.items.select(form=matching_form(pl.col(column), case_sensitive)).with_row_index("id")
    ids: dict[str, list[int]] = {}
    for item, form in known.filter(pl.col("form").is_in(forms.implode())).iter_rows():
        ids.setdefault(form, []).append(item)
    return [ids.get(form, []) for form in forms]


def _near_matches(text: str, items: pl.DataFrame) -> list[str]:
    """The keys and names that hold `text`, or are spelled most like it."""
    text = text.strip().lower()[:100]
    if not text:
        return []
    known = (
        pl.concat([items["key"], items["name"]]).drop_nulls().unique(maintain_order=True).to_frame("shown")
    )
    form = pl.col("shown").str.to_lowercase().str.head(100)
    # difflib is slow, so it sees only those that share the most pairs of letters with the text.
    pairs = list({text[n : n + 2] for n in range(max(len(text) - 1, 1))})
    shared = form.str.extract_many(pairs, overlapping=True).list.n_unique() / (
        form.str.len_chars() + len(text)
    )
    likely = known.select("shown", form=form, shared=shared).sort(
        "shared", descending=True, maintain_order=True
    )
    scored = [
        (difflib.SequenceMatcher(None, text, form).ratio(), shown, form)
        for shown, form, _ in likely.head(200).iter_rows()
    ]
    scored.sort(key=lambda entry: -entry[0])
    return [shown for ratio, shown, form in scored if ratio >= 0.6 or text in form][:_SUGGESTIONS]
