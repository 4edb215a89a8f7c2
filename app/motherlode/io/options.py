"""How to read a file: one validated model for the library, the command line and REST."""

import codecs
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from motherlode.core.errors import InputError, LimitError
from motherlode.core.messages import Message
from motherlode.core.spec_parts import Texts
from motherlode.core.validation import as_error

Format = Literal["spmf", "table", "baskets", "matrix"]
DiscountKind = Literal["amount", "fraction", "percent"]
SameKey = Literal["replace", "separate", "add"]
DateOrder = Literal["dmy", "mdy", "ymd"]

DISCOUNTS = ("discount", "second_discount")
COLUMN_FIELDS = (
    "transaction",
    "item",
    "name",
    "category",
    "time",
    "customer",
    "utility",
    "quantity",
    "price",
    *DISCOUNTS,
    "keep",
)
MATRIX_FIELDS = ("transaction", "time", "customer", "keep")
"""The columns that a matrix may have beside its items."""
AS_BASKETS = {"format": "baskets", **dict.fromkeys(COLUMN_FIELDS)}
"""The changes that have a file read as baskets, which have no columns to name."""

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_MOST_LINES = 2**31 - 1  # They are numbered in 32 bits.
_LIMITED = {
    "max_upload_bytes": "bytes",
    "max_decompressed_bytes": "bytes unpacked",
    "max_held_bytes": "bytes in a format that is held whole, as CSV is not",
    "max_lines": "lines",
    "max_items": "distinct items",
}


def _separator(text: str) -> str:
    separator = _SEPARATOR_NAMES.get(text.lower(), text)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise ValueError("give one ASCII character, or tab, space, comma, semicolon or pipe")
    return separator


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"there is no text encoding called {name!r}") from None
    return codecs.lookup(name).name


Encoding = Annotated[str, AfterValidator(_encoding)]
ColumnNames = Annotated[Texts, Field(max_length=100)]


class ReadOptions(BaseModel):
    """A column is named by its header, in any letter case, or by its position from 1."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    format: Format | None = Field(
        None,
        description="spmf, table (a row per order line), baskets (a basket per line) or matrix (a column per "
        "item). Usually evident.",
    )
    transaction: ColumnNames | None = Field(
        None, description="The column, or columns, that identify a transaction."
    )
    item: str | None = Field(None, description="The column with the item's key.")
    name: str | None = Field(None, description="The column with the item's label.")
    category: str | None = Field(None, description="The column with the item's group.")
    time: ColumnNames | None = Field(
        None, description="The column with the time of sale, or a date column and a time-of-day column."
    )
    customer: str | None = Field(
        None, description="The column that identifies the buyer. It is stored as a keyed hash, never as text."
    )
    utility: str | None = Field(None, description="The column with the line's value: revenue or margin.")
    quantity: str | None = Field(None, description="The column with the number of units sold.")
    price: str | None = Field(None, description="The column with the price or profit of one unit.")
    discount: str | None = Field(None, description="The column with a discount to take off the line's value.")
    discount_as: DiscountKind | None = Field(
        None, description="Whether a discount is an amount for the line, a fraction (0.25) or a percent (25)."
    )
    second_discount: str | None = Field(
        None, description="The column with a further discount, such as a coupon."
    )
    second_discount_as: DiscountKind | None = Field(None, description="How to read the further discount.")
    keep: ColumnNames | None = Field(
        None, description="Further columns to store for filtering, such as store."
    )
    ignore: ColumnNames | None = Field(
        None, description="Columns that must not be recognised by their header."
    )
    case_sensitive: bool = Field(
        False, description="Tell item keys apart by letter case, and always 7 from 7.0."
    )

    catalog_item: str | None = Field(
        None, description="The catalog's column with the item's key. Usually the one that matches the data."
    )
    catalog_profit: str | None = Field(None, description="The catalog's column with the profit of one unit.")
    catalog_name: str | None = Field(None, description="The catalog's column with the item's label.")
    catalog_category: str | None = Field(None, description="The catalog's column with the item's group.")
    catalog_sheet: str | None = Field(None, description="The catalog's sheet: its name or position from 1.")
    catalog_encoding: Encoding | None = Field(None, description="The catalog's text encoding.")
    skip_unlisted: bool = Field(False, description="Leave out and report the items that the catalog lacks.")

    sheet: str | None = Field(
        None,
        description="The sheet of a workbook, or the file in a zip archive: its name or position from 1.",
    )
    header_row: Annotated[int, Field(ge=0, le=200)] | None = Field(
        None, description="The row that holds the headers, from 1, or 0 if there is none. Usually evident."
    )
    separator: Annotated[str, AfterValidator(_separator)] | None = Field(
        None, description="The character between cells, or tab or space. Usually evident."
    )
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark. Needed only if every number could be read both ways, as 1,234."
    )
    date_order: DateOrder | None = Field(
        None, description="dmy, mdy or ymd. Needed only if every date could be read both ways, as 03/04/2024."
    )
    encoding: Encoding | None = Field(
        None, description="The text encoding, if it is not UTF-8, UTF-16 or cp1252."
    )
    same_key: SameKey | None = Field(
        None,
        description="What a transaction with a key from an earlier file is: a correction (replace), "
        "another order (separate) or further lines (add).",
    )
    fill_down: bool = Field(False, description="Read a blank transaction cell as the one above it.")
    skip_bad_rows: bool = Field(
        False, description="Leave out and report a table's unreadable rows, rather than refuse the file."
    )

    @property
    def named_columns(self) -> list[str]:
        named = (getattr(self, role) or [] for role in COLUMN_FIELDS)
        return [name for names in named for name in ([names] if isinstance(names, str) else names)]

    @classmethod
    def parse(cls, fields: Mapping[str, Any]) -> Self:
        """Validate `fields`, raising an `InputError` that names the first field at fault."""
        try:
            # A form sends "" for a field left empty.
            given = {
                name: value for name, value in fields.items() if not (isinstance(value, str) and not value)
            }
            return cls.model_validate(given)
        except ValidationError as failure:
            raise as_error(failure.errors()[0], InputError, noun="read option") from None

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.utility and self.price:
            cures: list[dict[str, Any]] = [{"price": None}, {"utility": None}]
            message = Message("utility_and_price", "Give either [utility] or [price], not both.", cures=cures)
            raise InputError(message, field="price")
        if self.second_discount and not self.discount:
            template = "[second_discount] comes off after [discount], which is not named."
            cures = [
                {
                    "discount": self.second_discount,
                    "discount_as": self.second_discount_as,
                    "second_discount": None,
                }
            ]
            raise InputError(Message("second_discount_alone", template, cures=cures), field="discount")
        if self.format in ("spmf", "baskets", "matrix"):
            absent = [role for role in COLUMN_FIELDS if self.format != "matrix" or role not in MATRIX_FIELDS]
            for role in absent:
                if getattr(self, role):
                    message = Message(
                        "format_has_no_columns",
                        "[{field}]: the format {format} has no such column to name.",
                        field=role,
                        format=self.format,
                        cures=[dict.fromkeys(absent)],
                    )
                    raise InputError(message, field=role)
        return self


class ReadLimits(BaseModel):
    """Input past any of these is refused with a `LimitError`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    max_upload_bytes: int = Field(2**34, ge=1, description="The most bytes in a file as given.")
    max_decompressed_bytes: int = Field(2**34, ge=1, description="The most bytes in a file once unpacked.")
    max_held_bytes: int = Field(2**32, ge=1, description="The most bytes that are held in memory at once.")
    max_lines: int = Field(120_000_000, ge=1, description="The most rows in a file, or items in all baskets.")
    max_items: int = Field(2_000_000, ge=1, description="The most distinct items.")

    def check(self, limit: str, amount: int) -> None:
        most = min(self.max_lines, _MOST_LINES) if limit == "max_lines" else getattr(self, limit)
        if amount > most:
            template = "The file is past the limit of {most:,} {unit} ({limit})."
            message = Message("past_read_limit", template, most=most, unit=_LIMITED[limit], limit=limit)
            raise LimitError(message, field="file")

    def check_held(self, size: int) -> None:
        """Of what a file unpacks to, all at once."""
        self.check("max_decompressed_bytes", size)
        self.check("max_held_bytes", size)
