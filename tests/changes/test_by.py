"""`by`: each group's answer is the one that the group would get alone."""

import io
import pickle
from collections import defaultdict
from datetime import datetime

import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motherlode import Result, Spec, SpecError
from motherlode.analyses.groups import gathering, partition, spread
from motherlode.analyses.search import threads
from motherlode.analyses.solver import solve
from motherlode.core.errors import CancelledError
from motherlode.io.read import Upload
from tests import oracle
from tests.baskets import dataset
from tests.changes import shop
from tests.changes.shop import STORES, Sale, codes, mine, read, sales
from tests.mining.steering import CancelsWhen, in_shards

TIMELESS = dataset([{"1": 2, "2": 3}])
GROUP_OF = {
    "Store": lambda sale: sale.store,
    "week": lambda sale: "{}-W{:02}".format(*sale.time.isocalendar()),
    "month": lambda sale: f"{sale.time:%Y-%m}",
    "quarter": lambda sale: f"{sale.time.year}-Q{(sale.time.month + 2) // 3}",
    "year": lambda sale: str(sale.time.year),
}
GOALS = [
    {"min_utility": 60},
    {"top_k": 4, "min_length": 2, "threads": 3},
    {"measure": "support", "min_support": 3, "closed": True, "threads": 1},
    {"measure": "average_utility", "min_utility_share": 0.05, "exclude": ["c"]},
    {"measure": "gain", "top_k": 5},
]
SHARDED = [
    {"min_utility": 30},
    {"top_k": 7},
    {"min_utility": 30, "max_results": 50},
    {"find": "rules", "top_k": 9},
    {"find": "changes", "after": {"since": "-6m"}, "top_k": 20},
]


def grouped(sold, by):
    groups = defaultdict(list)
    for sale in sold:
        groups[GROUP_OF[by](sale)].append(sale)
    return {name: groups[name] for name in sorted(groups, key=oracle.natural)}


def expected(sold, by, **goal):
    groups = grouped(sold, by).items()
    return [(name, *row) for name, own in groups for row in oracle.mine([s.basket for s in own], **goal)]


def listed(result):
    return [(row["group"], tuple(row["items"]), row["utility"], row["support"]) for row in result]


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.integers(0, 10**6), st.sampled_from(list(GROUP_OF)), st.sampled_from(GOALS), st.sampled_from([1, -15])
)
def test_groups_equal_the_oracles(seed, by, goal, least):
    sold = sales(seed, least=least)
    result = mine(read(sold), by=by, **goal)
    assert (listed(result), result.complete) == (expected(sold, by, **goal), True)


@pytest.mark.parametrize(
    "question",
    [
        {},
        {"measure": "utility"},
        {"top_k": 6, "holdout": 0.25},
        {"top_k": 6, "max_period": 30},
        {"find": "rules"},
        {"find": "rules", "top_k": 9, "holdout": 0.25},
        {"find": "changes", "after": {"since": "-6m"}, "top_k": 20},
        {"min_utility": 900, "algorithm": "bpso", "swarm": {"iterations": 20}},
    ],
    ids=str,
)
def test_any_question_is_answered_and_explained_as_each_group_is_alone(question):
    data = read(sales(2, 1100))
    result = pickle.loads(pickle.dumps(mine(data, by="store", **question)))
    assert len(result)
    assert list(mine(data, **result.spec.model_dump())) == list(result)
    mixed = result.sort("length").to_polars(explain=True)
    for store in STORES:
        alone, own = mine(data, where={"Store": store}, **question), pl.col("group") == store
        assert result.stop_reason == alone.stop_reason
        assert mixed.filter(own).drop("group").equals(alone.sort("length").to_polars(explain=True))
        short = result.short_list(3).to_polars().filter(own).drop("group")
        assert short.equals(alone.short_list(3).to_polars())
        assert result.filter(group=store).to_polars().drop("group").equals(alone.to_polars())
        assert result.transactions(["a", "b"], group=store).equals(alone.transactions(["a", "b"]))
        assert result.history("a", "month", group=store).equals(alone.history("a", "month"))


@pytest.mark.parametrize("question", SHARDED, ids=str)
@pytest.mark.parametrize("pieces", [1, 6])
def test_shards_give_the_same_answer(monkeypatch, question, pieces):
    data = read(sales(4, 400))
    whole = mine(data, by="Store", **question)
    monkeypatch.setattr(threads, "WORK_PER_SLICE", 1)
    outcome, parts = in_shards(data, Spec.parse(question | {"by": "Store"}), slices=5, pieces=pieces)
    assert (list(Result.of(outcome)), outcome.stop_reason) == (list(whole), whole.stop_reason)
    assert parts > 2


@pytest.mark.parametrize("most", [1, 7, 30])
def test_max_results_keeps_every_groups_best(monkeypatch, most):
    monkeypatch.setattr(gathering, "DEFAULT_MAX_RESULTS", 1)
    sold = sales(5)
    result, every = (
        mine(read(sold), by="quarter", min_utility=50, max_results=most),
        expected(sold, "quarter", min_utility=50),
    )
    places = [sum(other[0] == row[0] for other in every[:n]) for n, row in enumerate(every)]
    kept = sorted(sorted(range(len(every)), key=places.__getitem__)[:most])
    assert (listed(result), result.stop_reason) == ([every[n] for n in kept], "max_results")
    (advice,) = (message for message in result.messages if message.code == "too_many")
    for cure in advice.cures:
        assert mine(read(sold), by="quarter", min_utility=50, max_results=most, **cure).complete


def test_running_out_of_time_names_the_groups():
    result = mine(read(sales(5)), by="quarter", min_utility=50, time_limit=1e-9)
    (advice,) = (message for message in result.messages if message.code == "out_of_time")
    assert (result.stop_reason, "'2024-Q1', '2024-Q2', '2024-Q3', '2024-Q4'" in advice) == (
        "time_limit",
        True,
    )


@pytest.mark.parametrize("question", SHARDED, ids=str)
def test_groups_that_take_turns_give_the_same_answer(monkeypatch, question):
    data, merged, add_merged = read(sales(4, 400)), [], gathering.Gathered.add_merged
    whole = mine(data, by="Store", **question)
    monkeypatch.setattr(threads, "WORK_PER_SLICE", 1)
    monkeypatch.setattr(spread._GroupControl, "turn_is_over", True)
    monkeypatch.setattr(gathering.Gathered, "add_merged", lambda *given: merged.append(add_merged(*given)))
    in_turns = mine(data, by="Store", **question)
    assert (list(in_turns), in_turns.stop_reason, bool(merged)) == (list(whole), whole.stop_reason, True)


def test_an_endless_group_does_not_starve_the_others():
    # Sales that each lack one item have no sure rule, and it takes 2**40 steps to see that.
    endless = [Sale(None, "Endless", {f"k{n}": 1 for n in range(40) if n != gap}) for gap in range(40)]
    asked = {"find": "rules", "min_confidence": 1, "by": "Store", "threads": 1, "time_limit": 1}
    result = mine(read([*sales(1, 10), *endless]), **asked)
    assert (result.stop_reason, result.stats["unfinished"]) == ("time_limit", ["Endless"])


def test_the_last_group_takes_on_the_threads_that_the_others_have_left(monkeypatch):
    endless = [Sale(None, "Endless", {f"k{n}": 1 for n in range(40) if n != gap}) for gap in range(40)]
    others = [Sale(None, store, {"a": 1}) for store in "AB" for _ in range(1000)]
    used, run = [], threads.SearchThreads.run

    def counting(self, tasks):
        left = run(self, tasks)
        used.append(self.threads_used)
        return left

    monkeypatch.setattr(threads.SearchThreads, "run", counting)
    mine(read([*others, *endless]), find="rules", min_confidence=1, by="Store", threads=3, time_limit=2)
    assert max(used) == 3


def test_progress_rises_and_cancelling_stops_the_rest():
    control = CancelsWhen(lambda control: control.progress > 0.3)
    with pytest.raises(CancelledError):
        solve(read(sales(5)), Spec(by="week", top_k=3, threads=2), control)
    assert (control.progress < 0.5, control.found > 0, control.phase) == (True, True, "mining")


def test_transactions_in_no_group_or_in_several_are_counted():
    lines = "order,item,utility,Aisle\n1,a,5,Fruit\n1,b,1,Dairy\n2,a,2,FRUIT\n3,c,9,\n"
    result = mine(Upload("a.csv", io.BytesIO(lines.encode())), by="aisle", top_k=1)
    assert listed(result) == [("Dairy", ("a", "b"), 6, 1), ("Fruit", ("a",), 7, 2)]
    assert {"in_no_group", "in_several_groups"} < set(codes(result))


def test_a_group_that_the_question_does_not_fit_is_named():
    sold = [*sales(1), Sale(datetime(2024, 12, 1), "New", {"a": 1})]
    result = mine(read(sold), by="Store", find="changes", after={"since": "2024-07-01"}, top_k=20)
    (note,) = (message for message in result.messages if message.code == "groups_refused")
    assert ("'New'" in note, len(result) > 0) == (True, True)


def test_a_question_that_fits_no_group_is_an_error():
    with pytest.raises(SpecError, match=r"does not fit 4 groups.*after takes no transaction"):
        mine(read(sales(1)), by="quarter", find="changes", after={"since": "2024-07-01"})


def test_with_no_group_the_columns_are_still_those_of_the_question():
    data = read(sales(1))
    none = mine(data, by="month", find="rules", since="2031-01-01")
    assert none.to_polars().schema == mine(data, by="month", find="rules").to_polars().schema
    assert none.recommend("a").is_empty()


def test_each_groups_offers_are_tested_and_the_largest_is_told_first():
    sold = [*sales(1), *(Sale(s.time, "Zed", s.basket) for s in sales(2, 300))]
    asked, data = {"find": "rules", "holdout": 0.25}, read(sold)
    result = mine(data, by="Store", **asked)
    assert result.stats["holdout"]["Zed"] == mine(data, where={"Store": "Zed"}, **asked).stats["holdout"]
    assert next(note for note in result.messages if note.code == "offers_tested").params["group"] == "Zed"


def test_empty_groups_are_named_and_an_empty_result_has_a_cure():
    data = read(sales(1))
    result = mine(data, by="Store", min_utility=10**6)
    assert codes(result)[-2:] == ["empty_groups", "threshold_too_high"]
    assert len(mine(data, **{"by": "Store", "min_utility": 10**6} | result.messages[-1].cures[0]))
    assert codes(mine(data, by="month", since="2031-01-01"))[-1] == "no_transactions"


def test_a_workbook_holds_a_group_as_text():
    book = b"".join(mine(read(sales(1)), by="Store", top_k=1).stream("xlsx"))
    cells = [row[0] for row in openpyxl.load_workbook(io.BytesIO(book)).worksheets[0].rows][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        (s, "s") for s in sorted(STORES, key=oracle.natural)
    ]


def test_a_grouping_that_cannot_be_made_names_the_cause(monkeypatch):
    data = read(sales(1))
    monkeypatch.setattr(partition, "MAX_GROUPS", 20)
    for ask, words in [
        (lambda: mine(data, by="Region"), "keeps no column 'Region'.*'Store'"),
        (lambda: mine(data, by="week"), "makes 53 groups"),
        (lambda: mine(TIMELESS, by="month"), "needs times"),
        (lambda: mine(data, by="Store").filter(group="West"), "no group 'West'. It has '=South'"),
        (lambda: mine(data).filter(group="North"), "has no groups"),
        (lambda: mine(data).transactions("a", group="North"), "has no groups"),
        (lambda: mine(data).history("a", "fortnight"), "give one of day"),
    ]:
        with pytest.raises(SpecError, match=words):
            ask()


@pytest.mark.parametrize("period", ["week", "month", "quarter", "year"])
def test_history_equals_the_oracles(period):
    sold = sales(6, least=-15)
    history = mine(read([*sold, Sale(None, "North", {"a": 1, "c": 1})])).history(["a", "c"], period)
    assert history.drop("start").rows() == [
        (name, len(own), *shop.count("ac", [sale.basket for sale in own]))
        for name, own in grouped(sold, period).items()
    ]


def test_historys_period_suits_the_span():
    data = read(sales(6))
    assert mine(data).history("a")["period"][0] == "2024-W01"
    assert mine(data, since="2024-12-01").history("a")["period"][0].startswith("2024-12-")
    assert mine(TIMELESS).history("1").is_empty()


def test_a_finished_answer_does_not_keep_each_groups_transaction_numbers():
    outcome = solve(read(sales(6)), Spec(by="month", top_k=2))
    assert len(outcome.ranking) > 2
    assert partition.Partition.__name__.encode() not in pickle.dumps(outcome.ranking)
