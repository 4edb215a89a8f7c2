"""The first rows of a result, for a person to read in a terminal or a notebook."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from html import escape
from typing import TYPE_CHECKING, Any

import polars as pl

from motherlode.insight.describe import AVERAGE_DECIMALS
from motherlode.mining.outcome import StopReason

if TYPE_CHECKING:
    from rich.table import Table

_WHY_INCOMPLETE: dict[StopReason, str] = {
    "heuristic": "a swarm may miss itemsets, though those it finds are right",
    "time_limit": "time ran out, and these are the best found so far",
    "max_results": "more itemsets qualify, and these are the best of them",
}
_HEADINGS = {
    "average_utility": "average",
    "added_utility": "added",
    "largest_transaction_share": "largest sale",
}
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot steer a terminal."""
    return _CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], text)


def warning(stop_reason: StopReason) -> str:
    return f"INCOMPLETE ({stop_reason}): {_WHY_INCOMPLETE[stop_reason]}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@dataclass(frozen=True)
class View:
    shown: pl.DataFrame
    """Rows of `describe`."""
    count: int
    stop_reason: StopReason | None
    notes: Sequence[str]

    @property
    def headline(self) -> str:
        shown = f", the first {self.shown.height:,} shown" if 0 < self.shown.height < self.count else ""
        state = warning(self.stop_reason) if self.stop_reason else "Complete."
        return f"{counted(self.count, 'itemset')}{shown}. {state}"

    def _columns(self) -> list[tuple[str, bool, list[str]]]:
        """Each column's heading, whether it holds lists, and its cells."""
        ranks = ("#", False, [str(rank + 1) for rank in range(self.shown.height)])
        return [
            ranks,
            *((_HEADINGS.get(c.name, c.name), c.dtype == pl.List, _cells(c)) for c in self.shown),
        ]

    def as_table(self) -> "Table":
        from rich import box
        from rich.table import Table
        from rich.text import Text

        table, columns = (
            Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0)),
            self._columns(),
        )
        for heading, is_list, _ in columns:
            # Lists fold, so that a narrow terminal never cuts a number short.
            table.add_column(
                heading, justify="left" if is_list else "right", no_wrap=not is_list, overflow="fold"
            )
        for row in zip(*(cells for _, _, cells in columns), strict=True):
            table.add_row(*map(Text, row))
        return table

    def as_text(self) -> str:
        from rich.console import Console

        drawn = io.StringIO()
        if self.shown.height:
            Console(file=drawn, width=120, color_system=None, force_jupyter=False).print(self.as_table())
        rows = [line.rstrip() for line in drawn.getvalue().splitlines()]
        return "\n".join([self.headline, *rows, *map(printable, self.notes)])

    def as_html(self) -> str:
        columns = self._columns()
        sides = [f' style="text-align:{"left" if is_list else "right"}"' for _, is_list, _ in columns]

        def row(tag: str, cells: Sequence[str]) -> str:
            inner = (f"<{tag}{side}>{escape(cell)}</{tag}>" for side, cell in zip(sides, cells, strict=True))
            return f"<tr>{''.join(inner)}</tr>"

        body = "".join(row("td", cells) for cells in zip(*(cells for _, _, cells in columns), strict=True))
        table = f"<table><thead>{row('th', [c[0] for c in columns])}</thead><tbody>{body}</tbody></table>"
        alarm = ' style="color:#c2410c;font-weight:bold"' if self.stop_reason else ""
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        # The classes keep a notebook from typesetting what lies between two dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p{alarm}>{escape(self.headline)}</p>'
            f"{table if body else ''}{notes}</div>"
        )


def _cells(column: pl.Series) -> list[str]:
    if column.name == "average_utility":
        decimals = max(2, getattr(column.dtype, "scale", 0) - AVERAGE_DECIMALS)
        return [f"{value:,.{decimals}f}" for value in column]
    if column.name.endswith("share"):
        return ["" if value is None else f"{value:.1%}" for value in column]
    return [_cell(value) for value in column.to_list()]


def _cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case list():
            return " + ".join(map(_cell, value))
        case str():
            return printable(value)
        case float():
            return f"{value:,.2f}" if 0.01 <= value < 1e6 else f"{value:.1e}"
        case Decimal():
            return f"{value:,f}"
        case _:
            return f"{value:,}"
