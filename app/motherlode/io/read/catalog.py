"""The catalog: a row per item, with any of its unit profit, name and category."""

import re
from dataclasses import dataclass

import polars as pl

from motherlode.core.arrays import Int64s
from motherlode.core.errors import InputError
from motherlode.core.keys import matching_form
from motherlode.core.messages import Message
from motherlode.io.options import ReadOptions
from motherlode.io.read import headers
from motherlode.io.read.amounts import Amounts, read_amounts
from motherlode.io.read.body import Body
from motherlode.io.read.coded import TEXT, Coded, matching_forms
from motherlode.io.read.grid import CellGrid, FrameGrid
from motherlode.io.read.layout import Layout, find_layout
from motherlode.io.read.ledger import NO_ITEM, Ledger
from motherlode.io.read.sources import listing, quoted

_KEY = ("item", *headers.ITEM_CODE, *headers.ITEM_WORD, "key", "id", "code", *headers.ITEM, "name")
_PROFIT = headers.UNIT_PROFIT + headers.PROFIT + ("utility", "profitvalue", "profits")
_ANY_PROFIT = re.compile(r"(?!.*(?:pct|percent|rate|ratio|total)).*(?:profit|margin|utility)")
_PRICE = headers.UNIT_PRICE + headers.PRICE + headers.ITEM_PRICE[:1] + ("value",)
_SURELY_NAME = (*headers.ITEM_NAME, "name", "label", "title")
_FIGURES = ("whole", "number")
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Catalog:
    """Which column is the key is left open until the data's items are known."""

    layout: Layout
    cells: dict[int, Coded]
    rows: Int64s
    roles: dict[str, int]
    """The columns that options name, and that of the profit."""
    profits: Amounts | None

    def column(self, role: str) -> str:
        return self.layout.columns[self.roles[role]]

    def key_column(self, keys: pl.Series, case_sensitive: bool, ledger: Ledger) -> int:
        """The one with the data's `keys`."""
        if ledger.catalog_is_proven:
            return self.roles["item"]
        return self._find_key(keys, case_sensitive, ledger.keeps_points)

    def look_up(self, keys: pl.Series, key: int, case_sensitive: bool, ledger: Ledger) -> pl.DataFrame:
        """Per key: its `key`, `name`, `category` and `profit` (in the units of `profits`), or nulls."""
        wanted = matching_forms(keys, case_sensitive, ledger.keeps_points).to_frame("form")
        roles = {role: n for role, n in self.roles.items() if n != key} | {"item": key}
        named = headers.plain(self.layout.columns[key]) in _SURELY_NAME
        for role, usual in (
            ("name", () if named else _SURELY_NAME + headers.LABEL),
            ("category", headers.CATEGORY),
        ):
            if (
                role not in roles
                and (n := headers.find(self.layout.columns, usual, roles.values())) in self.cells
            ):
                roles[role] = n
        ledger.mapping |= {f"catalog_{role}": self.layout.columns[n] for role, n in sorted(roles.items())}
        if len(roles) < 2:
            template = (
                "[catalog]: it needs a column of profits, names or categories, but has {columns}. "
                "Name one with [catalog_profit], [catalog_name] or [catalog_category]."
            )
            message = Message("catalog_lacks_columns", template, columns=listing(self.layout.columns))
            raise InputError(message, field="catalog", candidates=self.layout.columns)

        def texts(role: str) -> pl.Series | pl.Expr:
            cells = self.cells[roles[role]] if role in roles else None
            return cells.spellings.gather(cells.codes) if cells else pl.lit(None, pl.String)

        entries = pl.DataFrame({"row": self.rows}).with_columns(
            key=texts("item"),
            name=texts("name"),
            category=texts("category"),
            profit=self.profits.units if self.profits else pl.lit(None, pl.Int64),
        )
        forms = (
            self.cells[key].matching_forms(case_sensitive, ledger.keeps_points).gather(self.cells[key].codes)
        )
        entries = _one_per_item(entries.with_columns(form=forms).drop_nulls("form"))
        scale = self.profits.scale if self.profits else 0
        profit = pl.col("profit").cast(pl.String) + f"e-{scale}"
        ledger.catalog = entries.with_columns(profit, item="key").select(sorted(roles))
        return wanted.join(entries, on="form", how="left", maintain_order="left")

    def unused_figures(self, ledger: Ledger) -> list[str]:
        return [
            name
            for n, name in enumerate(self.layout.columns)
            if name != ledger.mapping["catalog_item"]
            and self.layout.kind(n) in _FIGURES
            and headers.plain(name) not in _KEY
            and not name.lower().endswith("id")
        ]

    def _find_key(self, keys: pl.Series, case_sensitive: bool, keeps_points: bool) -> int:
        """The column that holds the most of the data's items, and of those the one with the best header."""
        wanted = matching_forms(keys, case_sensitive, keeps_points)
        plain = [headers.plain(name) for name in self.layout.columns]
        free = (
            [self.roles["item"]] if "item" in self.roles else self.cells.keys() - {self.roles.get("profit")}
        )
        ranked = sorted(free, key=lambda n: (_KEY.index(plain[n]) if plain[n] in _KEY else len(_KEY), n))
        best, most, numbers_tried = ranked[0], 0.0, False
        for n in ranked:
            forms = self.cells[n].matching_forms(case_sensitive, keeps_points)
            share = int(wanted.is_in(forms.implode()).sum()) / len(wanted)
            # Numbers agree by chance, so only the likeliest column of them may hold just a part.
            if self.layout.kind(n) in _FIGURES:
                doubtful = numbers_tried or (plain[n] not in _KEY and n > min(free))
                numbers_tried = True
                if doubtful and (share <= _NEARLY_ALL or most > 0.5):
                    continue
            if share > most:
                best, most = n, share
            if most == 1:
                break
        if not most:
            raise InputError(
                Message(
                    "catalog_matches_nothing",
                    "[catalog]: none of its items is in the data. It has {listed}, and the data {sold}.",
                    listed=listing(self.cells[best].spellings.drop_nulls().head(3).to_list()),
                    sold=listing(keys.head(3).to_list()),
                ),
                field="catalog",
            )
        return best


def _one_per_item(entries: pl.DataFrame) -> pl.DataFrame:
    if entries["form"].n_unique() == entries.height:
        return entries
    for role, value in (("profit", pl.col("profit")), ("category", matching_form(pl.col("category"), False))):
        clashes = entries.filter(value != value.drop_nulls().first().over("form"))
        if clashes.height:
            key, row = clashes["key"][0], clashes["row"][0]
            raise InputError(
                Message(
                    "catalog_clash",
                    "[catalog]: row {row} gives {item} a second {role}.",
                    row=row,
                    item=quoted(key),
                    role=role,
                ),
                field="catalog",
                row=row,
            )
    # A key with several names stands for several products, and none of them names it.
    names = pl.col("name").drop_nulls()
    one_name = pl.when(names.str.to_lowercase().n_unique() == 1).then(names.first())
    return entries.group_by("form").agg(pl.exclude("name").drop_nulls().first(), name=one_name)


def is_catalog(grid: CellGrid) -> bool:
    """Whether a sheet lists items rather than order lines."""
    return any(
        headers.find(row, _KEY) is not None
        and headers.find(row, headers.TRANSACTION) is None
        and sum(map(bool, row)) > 1
        for row in grid.head[:10]
    )


def read_catalog(grid: CellGrid, options: ReadOptions, ledger: Ledger) -> Catalog:
    grid = _upright(grid)
    named = {role: getattr(options, f"catalog_{role}") for role in ("item", "profit", "name", "category")}
    # The options that name the data's columns serve for the catalog's too, where it has them.
    shared = {"name": options.name, "category": options.category}
    written = {headers.plain(cell) for row in grid.head[:10] for cell in row[:200]}
    hints = [name for name in (options.item, *shared.values()) if name and headers.plain(name) in written]
    layout = find_layout(grid, None, [*filter(None, named.values()), *hints])
    ledger.columns = layout.columns
    roles = {role: layout.locate(name, f"catalog_{role}") for role, name in named.items() if name}
    for role, name in shared.items():
        if name and (n := headers.find(layout.columns, [headers.plain(name)])) is not None:
            roles.setdefault(role, n)
    if "profit" not in roles and (n := _find_profit(layout, list(roles.values()))) is not None:
        roles["profit"] = n
    wanted = {*roles.values()} | {
        n
        for n, name in enumerate(layout.columns)
        if n not in layout.nested and (headers.is_known(name) or layout.kind(n) not in ("date", "empty"))
    }
    if not layout.body or not wanted - {roles.get("profit")}:
        raise InputError(Message("empty_catalog", "It lists no items."))
    body = Body(grid, layout, wanted, lenient=False, ledger=ledger)
    body.skip({NO_ITEM: body[body.columns[0]].where(TEXT.str.starts_with("```"))})
    profits = None
    if "profit" in roles:
        cells, column = body[roles["profit"]], layout.columns[roles["profit"]]
        profits = read_amounts({column: cells}, body.rows, options.decimal, grid.prefers_point)[0][column]
        if (bad := profits.missing & cells.filled).any():
            line = int(bad.argmax())
            message = Message(
                "not_a_number", "{cell} is not a number.", cell=body.place(line, roles["profit"])
            )
            raise body.error(line, roles["profit"], message)
    return Catalog(layout, {n: body[n] for n in body.columns}, body.rows, roles, profits)


def _upright(grid: CellGrid) -> CellGrid:
    """The papers print a profit table on its side, and people type one as `a:5` or `a 5`."""
    rows = [row for row in grid.head if any(row)]
    if len(rows) == 2 and len(rows[0]) > 2 and headers.find(rows[1][:1], _PROFIT + _PRICE) is not None:
        pairs = zip(["item", *rows[0][1:]], rows[1], strict=False)
        return FrameGrid(pl.DataFrame(list(pairs), dict.fromkeys("ab", pl.String), orient="row"))
    if rows and all(len(row) <= 2 and re.search("[:=]", row[0]) for row in rows[1:] or rows):
        text = pl.concat([block.list.join(" ") for block in grid.rows()])
        return FrameGrid(text.str.extract_groups(r"^(?<a>.*?)\s*(?:[:=]\s*(?<b>[^:=]*))?$").struct.unnest())
    return grid


def _find_profit(layout: Layout, taken: list[int]) -> int | None:
    """A price serves only where no header speaks of a profit."""
    columns = layout.columns
    if (usual := headers.find(columns, _PROFIT, taken)) is not None:
        return usual
    figures = [n for n in range(len(columns)) if n not in taken and layout.kind(n) in _FIGURES]
    likely = [n for n in figures if _ANY_PROFIT.match(headers.plain(columns[n]))]
    if len(likely) > 1:
        names = [columns[n] for n in likely]
        message = Message(
            "ambiguous_profit",
            "A unit's profit may be in {columns}. Choose one with [catalog_profit].",
            columns=listing(names),
            cures=[{"catalog_profit": name} for name in names],
        )
        raise InputError(message, field="catalog_profit", candidates=names)
    filled = [n for n in range(len(columns)) if layout.kind(n) != "empty"]
    if (
        len(filled) == 2
        and filled[1] in figures
        and (not layout.header_row or "price" in columns[filled[1]].lower())
    ):
        return filled[1]
    return likely[0] if likely else headers.find(columns, _PRICE, taken)
