"""Buyers as keyed hashes, so that their orders can be counted together and their names are never stored."""

from hashlib import blake2s

import numpy as np
import polars as pl

from motherlode.core.messages import Message
from motherlode.io.read import headers
from motherlode.io.read.coded import Coded
from motherlode.io.read.sources import quoted

_BATCH = 1 << 14
# A shop has no more types or tiers of customer than this.
_MOST_KINDS = 12
_PLACEHOLDER = (
    r"^(?:[-?.*_ 0]*|-1|#?n/?a|\\n|nan|null|none|nil|unknown|anonymous|redacted|(?:no|not set)(?: customer)?|"
    r"\(?(?:guest|walk[- ]?in|cash|default|retail|counter)(?: (?:customer|sale|user|checkout))?\)?|"
    r"gast|gastkunde|laufkunde|barverkauf|unbekannt|anonyme?|invité|inconnu|client (?:comptoir|de passage)|"
    r"invitado|an[oóô]nimo|público en general|consumidor(?: final)?|ospite|convidado|anoniem|onbekend)$"
)


def customer_hashes(cells: Coded, key: bytes) -> pl.Series:
    """Per spelling, its UInt64 hash, or null for a blank or a placeholder.

    Stored datasets rely on this: the first 8 bytes, little-endian, of the BLAKE2s of the key and then the
    matching form in UTF-8. BLAKE2 is safe to key by a prefix, which halves the work on a short text.
    """
    forms = cells.matching_forms(case_sensitive=False, keeps_points=False)
    keyed = pl.select(pl.lit(key) + pl.lit(forms.fill_null("").cast(pl.Binary))).to_series()
    hashes = np.empty(len(keyed), np.uint64)
    for start in range(0, len(keyed), _BATCH):
        digests = b"".join(map(blake2s.digest, map(blake2s, keyed.slice(start, _BATCH).to_list())))
        hashes[start : start + _BATCH] = np.frombuffer(digests, "<u8")[::4]
    return pl.Series(hashes).set(forms.str.contains(_PLACEHOLDER).fill_null(True), None)


def doubt_about_buyers(header: str, cells: Coded, customers: pl.Series) -> Message | None:
    """Why a column that was only recognised is not taken. `customers` has each transaction's hash.

    It may hold types, such as Member and Normal. Buyers are many, or seldom return, or have ids.
    """
    buyers = customers.drop_nulls().n_unique()
    if buyers > _MOST_KINDS or 2 * buyers >= customers.count():
        return None
    are_ids = cells.spellings.str.contains(r"@|[0-9]{3}").sum() >= buyers
    if buyers > 1 and (are_ids or headers.plain(header) in headers.CUSTOMER_ID):
        return None
    return Message(
        "customer_types",
        "{column} has only {count:of value}, so it was not taken for the buyer. "
        "If it is, name it with <the option> [customer].",
        column=quoted(header),
        count=buyers,
        cures=[{"customer": header}],
    )


def pseudonyms(cells: Coded, hashes: pl.Series) -> Coded:
    """With each customer's hash in place of its text, for a transaction's key that holds the customer."""
    return Coded(cells.codes, hashes.cast(pl.String).fill_null(cells.spellings))
