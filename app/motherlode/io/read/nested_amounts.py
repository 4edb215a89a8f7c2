"""Discounts and refunds that Shopify's and WooCommerce's JSON keep in lists, as a row's fields."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from decimal import Decimal
from itertools import accumulate
from typing import Any

from motherlode.core.errors import InputError
from motherlode.core.messages import Message
from motherlode.io.read.sources import quoted

LINE_REFUND, ORDER_REFUND = "line refunds", "order refunds"


def add_nested_amounts(orders: list[dict[str, Any]], lines: list[dict[str, Any]], sizes: list[int]) -> None:
    """Both are the flattened fields of records, and are changed in place. Each order has so many lines."""
    for order, size, end in zip(orders, sizes, accumulate(sizes), strict=True):
        if "financial_status" in order:
            _add_shopifys(order, lines[end - size : end])
        elif "order_key" in order and (refunds := _records(order, "refunds")):
            order[ORDER_REFUND] = _sum(refunds, "total")


def _add_shopifys(order: dict[str, Any], lines: list[dict[str, Any]]) -> None:
    """A refund names the lines that came back. A discrepancy is what was paid beyond those, or withheld."""
    returned: dict[str, Decimal] = defaultdict(Decimal)
    withheld = Decimal(0)
    for refund in _records(order, "refunds"):
        for line in _records(refund, "refund_line_items"):
            returned[str(line.get("line_item_id"))] += _sum([line], "subtotal")
        adjustments = _records(refund, "order_adjustments")
        withheld += _sum((one for one in adjustments if one.get("kind") == "refund_discrepancy"), "amount")
    for line in lines:
        if allocations := _records(line, "discount_allocations"):
            line["total_discount"] = _sum(allocations, "amount")
        if amount := returned.pop(str(line.get("id")), None):
            kept = max(min(withheld, amount), Decimal(0))
            line[LINE_REFUND], withheld = amount - kept, withheld - kept
    if (rest := sum(returned.values()) - withheld) > 0:
        order[ORDER_REFUND] = rest


def _records(owner: Mapping[str, Any], field: str) -> list[Mapping[str, Any]]:
    values = owner.get(field)
    return [one for one in values if isinstance(one, Mapping)] if isinstance(values, list) else []


def _sum(records: Iterable[Mapping[str, Any]], field: str) -> Decimal:
    total = Decimal(0)
    for record in records:
        text = str(record.get(field) or 0)
        if not re.fullmatch(r"-?[0-9]{1,18}(?:\.[0-9]+)?", text):
            template = "A refund or discount has {text} for its {field}, which is not a number."
            raise InputError(Message("bad_nested_amount", template, text=quoted(text), field=field))
        total += Decimal(text)
    return total
