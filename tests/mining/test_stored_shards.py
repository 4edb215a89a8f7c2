"""Shards wait in the database across an upgrade, so each must go on naming the same part of its search."""

import json
import zlib

from motherlode.analyses.solver import solve
from motherlode.analyses.spec import Spec
from motherlode.sdk.result import Result
from tests import sequences_oracle

BASKETS = ["abc", "abd", "abcd", "ef", "efg", "efga", "cdg", "abce"] * 40
DATA = sequences_oracle.dataset_of(
    [(n // 2, n, {key: ord(key) - 96 for key in keys}) for n, keys in enumerate(BASKETS)]
)


def found(prefix, bar, path, pending, **asked):
    """The rows of one task, stored in format 2."""
    content = {"format": 2, "bar": bar, "paths": [path], "tasks": [[0, len(path), pending, 0.1]]}
    shard = prefix + zlib.compress(json.dumps(content).encode())
    return list(Result.of(solve(DATA, Spec(**asked, top_k=20), shard=shard)))


def test_a_stored_shard_of_gain():
    assert [row["items"] for row in found(b"", 0.0, [2], [0], measure="gain")] == [["f", "g"]]


def test_a_stored_shard_of_rules():
    rows = found(b"", [0.5, 3, 0], [3], [1], find="rules", min_support=8)
    assert ["".join([*row["items"], ">", row["then"]]) for row in rows] == ["bd>c", "abd>c", "bd>a"]


def test_a_stored_shard_of_sequences():
    rows = found(b"\x02", [65, 2], [1], [8, 9], find="sequences", max_length=3)
    assert sorted(" ".join(map("".join, row["steps"])) for row in rows) == ["a ef", "aef", "aeg"]
