"""The answer to a spec with no goal, what is said about any answer, and its test on later transactions."""

import random
from dataclasses import replace
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import motherlode
from motherlode import Result, Spec, SpecError
from motherlode.analyses import trials
from motherlode.analyses.itemsets import holdout
from motherlode.analyses.itemsets.advice import cautions, no_gain
from motherlode.analyses.itemsets.explain import Explainer, index
from motherlode.analyses.search import threads
from motherlode.analyses.solver import solve
from motherlode.core.control import Control
from tests import oracle, reference
from tests.baskets import dataset
from tests.results import random_baskets, result_of


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr(trials, "SECONDS", 100)


def noise(count=400, items=12, seed=0):
    draw = random.Random(seed)
    return [
        {f"n{n}": draw.randint(5, 9) for n in draw.sample(range(items), draw.randint(2, 5))}
        for _ in range(count)
    ]


def pairs(count=40):
    return [{"tea": 6, "cup": 8} for _ in range(count)]


def keys(result):
    return [row["items"] for row in result]


def said(result, code):
    (message,) = (message for message in result.messages if message.code == code)
    return message


def codes(result):
    return [message.code for message in result.messages]


def test_with_no_goal_it_finds_what_sells_together_and_nothing_else():
    result = motherlode.mine(dataset(noise() + pairs(), scale=2))
    spec = result.spec
    assert (spec.measure, spec.top_k, spec.max_length, spec.min_support) == ("gain", 100, 4, 2)
    (row,) = result
    assert list(row) == ["items", "utility", "average_utility", "support", "gain", "affinity", "customers"]
    assert (row["items"], row["gain"].as_tuple().exponent, result.notes) == (["cup", "tea"], -4, ())
    assert Result.from_parquet(b"".join(result.stream("parquet"))).to_polars().equals(result.to_polars())


@pytest.mark.parametrize(
    ("spec", "measure"),
    [
        ({"top_k": 5}, "utility"),
        ({"min_utility": 5}, "utility"),
        ({"max_length": 1}, "utility"),
        ({"min_support": 3}, "gain"),
    ],
)
def test_what_no_measure_means(spec, measure):
    assert Spec(**spec).resolve(10).measure == measure


@pytest.mark.parametrize(
    ("spec", "field"),
    [
        ({"measure": "gain", "algorithm": "afsa", "min_utility": 1}, "measure"),
        ({"measure": "gain", "max_length": 1}, "max_length"),
        ({"holdout": 1}, "holdout"),
        ({"holdout": 0.001}, "holdout"),
    ],
)
def test_what_cannot_be_asked(spec, field):
    with pytest.raises(SpecError) as refusal:
        motherlode.mine(dataset(pairs()), **spec)
    assert refusal.value.field == field


def test_a_gain_that_is_printed_works_as_a_threshold():
    data = dataset(noise() + pairs(), scale=2)
    (advice,) = motherlode.mine(data, measure="gain", min_utility=99).messages
    best = Decimal(advice.params["best"])
    assert [
        len(motherlode.mine(data, measure="gain", min_utility=best + more)) for more in (0, Decimal("1e-4"))
    ] == [1, 0]


def test_a_gain_past_64_bits_of_hundredths_is_written_whole():
    rows = noise() + [{"tea": 2**54, "cup": 2**54}] * 40
    (row,) = motherlode.mine(dataset(rows))
    assert float(row["gain"]) == pytest.approx(float(oracle.gain(["tea", "cup"], rows)))


def sales(rows, category=str):
    lines = [(n, item, category(item), value) for n, row in enumerate(rows) for item, value in row.items()]
    frame = pl.DataFrame(lines, ["order", "item", "category", "amount"], orient="row")
    return motherlode.read(frame, utility="amount")


def test_charges_are_left_out_only_by_default_and_visibly():
    data = sales(noise() + [{**basket, "Postage": 90} for basket in pairs()])
    result = motherlode.mine(data)
    assert (result.spec.exclude, keys(result)) == (["Postage"], [["cup", "tea"]])
    for spec in (said(result, "charges_left_out").cures[0], {"measure": "gain"}, {"include": "postage"}):
        assert ["Postage", "tea"] in keys(motherlode.mine(data, **spec))
    assert motherlode.mine(data, top_k=3).spec.exclude == []


def test_the_note_on_charges_names_the_commonest_and_holds_for_the_echoed_spec():
    fees = {f"A{n} fee": 1 for n in range(9)}
    data = sales([*noise(), fees, *({**basket, "Postage": 90} for basket in pairs())])
    echoed = motherlode.mine(data).spec.model_dump(exclude_defaults=True)
    note = said(motherlode.mine(data, **echoed), "charges_left_out")
    assert note.startswith("Left out as charges, not products: 'Postage', 'A0 fee', ")
    assert note.endswith("and 2 more. To mine them too, give measure=gain with nothing in exclude.")


def test_a_category_of_nothing_but_charges_is_left_out_and_offered_so():
    teas = [{f"tea{n}": 5, f"cup{n}": 5, ("Postage", "Carriage")[n % 2]: 9} for n in range(40)]
    categories = {"Postage": "Extras", "Carriage": "Extras", "Tip": "n1"}
    data = sales([*noise(), {"Tip": 1}, *teas], lambda item: categories.get(item, item[:3]))
    result = motherlode.mine(data, level="category")
    assert (result.spec.exclude, keys(result)) == (["Extras"], [["cup", "tea"]])
    assert len(motherlode.mine(data, level="category", exclude=[])) == 4
    advice = said(motherlode.mine(data), "nothing_beats_chance")
    assert "level=category finds 1." in advice
    assert keys(motherlode.mine(data, **advice.cures[0])) == [["cup", "tea"]]


def test_included_items_make_no_family_in_the_short_list():
    bought = [["tea", "cup"], ["tea", "cup", "pot"], ["tea", "jam"]]
    data = dataset(noise(4000) + [dict.fromkeys(items, 6) for items in bought for _ in range(40)])
    short = keys(motherlode.mine(data, include="tea").short_list())
    assert sorted(short) == [["cup", "tea"], ["jam", "tea"], ["pot", "tea"]]
    assert keys(motherlode.mine(data, include=["tea", "jam"]).short_list()) == [["jam", "tea"]]


def test_a_trial_that_runs_out_of_time_does_not_show_that_nothing_beats_chance(monkeypatch):
    monkeypatch.setattr(trials, "SECONDS", 0)
    assert codes(motherlode.mine(dataset(noise() + pairs()), include="n1")) == ["constraints_unmet"]
    assert codes(motherlode.mine(dataset(noise()))) == ["nothing_beats_chance"]


@pytest.mark.parametrize("value", [0, -3])
def test_a_pair_that_makes_no_money_is_not_called_chance(value):
    (advice,) = motherlode.mine(dataset(noise() + [{"tea": 6, "cup": value}] * 40)).messages
    assert advice.startswith("No items that make money are bought together more often")


def test_when_nothing_beats_chance_it_says_so_and_each_offer_has_an_answer():
    # No one kind of tea is bought often enough, but tea as a whole goes with cups.
    teas = [{f"tea{n}": 5, f"cup{n}": 5} for n in range(40)]
    categories = {key: key[:3] for basket in teas for key in basket}
    for rows, offers in ((noise(), 1), (noise() + teas, 2), (pairs(1), 1)):
        data = dataset(rows, categories=categories)
        (advice,) = motherlode.mine(data).messages
        assert advice.startswith("No items are bought together more often than chance would explain.")
        assert len(advice.cures) == offers
        *by_category, earners = (motherlode.mine(data, **cure) for cure in advice.cures)
        assert all(keys(result) == [["cup", "tea"]] for result in by_category)
        assert len(earners)
        assert "possibly_chance" in codes(earners)


def test_data_too_large_for_trials_still_gets_an_offer_and_its_constraints_named(monkeypatch):
    monkeypatch.setattr(no_gain, "_TOO_MANY_LINES", 10)
    (advice,) = motherlode.mine(data := dataset(noise())).messages
    assert advice.endswith("explain. Try measure=utility for the highest earners, which may be chance.")
    assert len(motherlode.mine(data, **advice.cures[0]))
    assert codes(motherlode.mine(dataset(noise() + pairs()), min_support=50)) == ["constraints_unmet"]


def test_money_is_shown_as_most_lines_have_it_and_kept_exact():
    result = motherlode.mine(dataset([{"tea": 6000, "cup": 8000}] * 9 + [{"tea": 1}], scale=3), top_k=2)
    for one in (result, Result.from_parquet(b"".join(result.stream("parquet")))):
        assert " 126.00 " in repr(one)
        assert "126.000" not in repr(one)
        assert b"126.000" in b"".join(one.stream("csv"))


@pytest.mark.parametrize(
    "spec",
    [{"min_support": 50}, {"include": "n1"}, {"min_length": 3}, {"min_customers": 99}, {"exclude": "tea"}],
)
def test_a_constraint_that_hides_what_beats_chance_is_named_instead(spec):
    data = dataset(noise() + pairs())
    (advice,) = motherlode.mine(data, **spec).messages
    assert advice.code == "constraints_unmet"
    assert keys(motherlode.mine(data, **spec | advice.cures[0])) == [["cup", "tea"]]


def test_one_item_that_makes_the_value_is_named():
    data = dataset([basket | {"fee": 200} for basket in noise()] + pairs())
    caution = said(motherlode.mine(data, measure="utility"), "one_item_dominates")
    assert "'fee'" in caution
    for cure in caution.cures:
        assert "one_item_dominates" not in codes(motherlode.mine(data, **{"measure": "utility"} | cure))
    assert "one_item_dominates" not in codes(motherlode.mine(data, measure="utility", include="fee"))


def test_one_transaction_that_makes_the_value_is_named():
    data = dataset([*noise(), {f"n{n}": 9000 for n in range(6)}, *pairs()])
    caution = said(motherlode.mine(data, top_k=20, min_length=2), "one_transaction_dominates")
    assert "20 of the best 20 itemsets; for 20 of them it is transaction number 401" in caution
    assert keys(motherlode.mine(data, **caution.cures[0])) == [["cup", "tea"]]


def test_one_customers_habit_is_no_gain_and_is_named_under_other_measures():
    habit = [dict.fromkeys("abcd", 50)] * 30
    data = dataset(noise() + pairs() + habit, customers=[None] * 440 + [7] * 30)
    assert keys(motherlode.mine(data)) == [["cup", "tea"]]
    caution = said(motherlode.mine(data, measure="utility"), "one_customer_dominates")
    assert caution.cures == [{"min_customers": 2}]
    assert ["a", "b"] not in keys(motherlode.mine(data, measure="utility", **caution.cures[0]))


def test_too_few_customers_are_named_as_the_cause_and_more_are_not_asked_for():
    data = dataset(noise() + pairs(), customers=[7] * 440)
    assert "440 transactions are from only 1." in said(motherlode.mine(data), "nothing_beats_chance")
    assert said(motherlode.mine(data, measure="utility"), "one_customer_dominates").cures == []
    assert "customer" not in said(
        motherlode.mine(dataset(noise(), customers=range(400))), "nothing_beats_chance"
    )


def test_gain_is_not_offered_where_nothing_has_any():
    result = motherlode.mine(dataset([*noise(), {f"n{n}": 9000 for n in range(6)}]), top_k=20, min_length=2)
    assert said(result, "one_transaction_dominates").cures == said(result, "possibly_chance").cures == []


def test_a_trial_for_any_find_ends_long_before_the_best_is_known(monkeypatch):
    monkeypatch.setattr(threads, "WORK_PER_SLICE", 1)
    monkeypatch.setattr(threads, "_SECONDS_BETWEEN_REPORTS", 0)
    tried = []
    monkeypatch.setattr(trials, "solve", lambda *given: tried.append(solve(*given)) or tried[-1])
    outcome = solve(motherlode.read(motherlode.sample.path()), Spec(top_k=5, min_length=2, threads=1))
    trial, cure = trials.Trials(outcome, Control()), {"measure": "gain", "top_k": 1, "max_length": 4}
    assert not trial.finds_nothing(**cure)
    assert tried[0].stats["candidates"] < trial(unhurried=True, **cure).stats["candidates"]
    assert trial.finds_nothing(**cure, min_support=10**6)


def test_notes_are_worked_out_only_when_they_are_read(monkeypatch, tmp_path):
    result = motherlode.mine(dataset([*noise(), {f"n{n}": 9000 for n in range(6)}]), top_k=20, min_length=2)
    with monkeypatch.context() as patch:
        patch.setattr(cautions, "SizedIndex", None)
        part = result.sort("support").head(5)
        part.write(tmp_path / "part.csv")
    assert [note.code for note in part.messages][:-2] == [note.code for note in result.messages] != []


def test_a_sound_answer_gets_no_caution():
    assert motherlode.mine(motherlode.sample.path(), top_k=5, min_length=2).notes == ()


@settings(max_examples=60)
@given(baskets=random_baskets(), copies=st.sampled_from([1, 30]), draw=st.randoms(use_true_random=True))
def test_affinity_and_customers_explain_every_itemset(baskets, copies, draw):
    baskets = baskets * copies
    customers = [draw.choice([None, 1, 2]) for _ in baskets] if draw.random() < 0.7 else None
    data = dataset(baskets, customers=customers)
    result = replace(result_of(baskets), evidence=Explainer(data))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(index, "bitset_room", lambda *_: draw.choice([0, 3, 99]))
        rows = result.to_polars(explain=True).to_dicts()
    for row in rows:
        assert row["affinity"] == pytest.approx(oracle.affinity(row["items"], baskets), rel=1e-5)
        assert row["customers"] == oracle.buyers(row["items"], baskets, customers)


@settings(max_examples=40)
@given(baskets=random_baskets(), later=random_baskets())
def test_holdout_counts_each_itemset_in_the_later_transactions(baskets, later):
    fraction = (len(later) + 0.5) / (len(baskets) + len(later))
    result = motherlode.mine(dataset(baskets + later), top_k=40, holdout=fraction)
    assert [(tuple(r["items"]), r["utility"], r["support"]) for r in result] == oracle.mine(baskets, top_k=40)
    again = {items: figures for items, *figures in oracle.mine(later)}
    for row in result:
        assert [row["holdout_utility"], row["holdout_support"]] == again.get(tuple(row["items"]), [0, 0])
        expected = oracle.affinity(row["items"], later)
        assert row["holdout_affinity"] == (expected and pytest.approx(expected, rel=1e-5))


def test_holdout_goes_by_time_and_sums_up(monkeypatch):
    fad = [{"yo": 7, "yoyo": 7}] * 40
    early, late = noise() + pairs() + fad, noise(200, seed=1) + pairs(20) + [{"yo": 1, "n1": 1}] * 20
    data = dataset(late + early)
    days = (
        pl.Series("time", [2] * len(late) + [1] * len(early), pl.Int32).cast(pl.Date).cast(pl.Datetime("us"))
    )
    data = replace(data, transactions=data.transactions.with_columns(days))
    result = motherlode.mine(data, holdout="0.3334")
    assert result.to_polars()["holdout_support"].to_list() == [0, 20]
    assert result.notes == (
        "Held out the last 240 of 720 transactions, from 1970-01-03 00:00:00 on.",
        "1 of 2 are still above chance in the 240 transactions held out. "
        "Luck alone can put half of them there.",
    )
    monkeypatch.setattr(holdout, "SUMMED_UP", 1)
    partly = motherlode.mine(data, holdout="0.3334")
    assert partly.to_polars().equals(result.to_polars())
    assert partly.notes[1].endswith("counting only the first 1.")


@pytest.mark.parametrize("case", reference.cases("gain"))
def test_known_answers(case):
    frame = motherlode.mine(reference.read(case), **case["spec"]).to_polars()
    assert frame.height == case["itemsets"]
    assert float(frame["gain"].sum()) == pytest.approx(float(case["gain_sum"]), rel=1e-4)
    if best := case.get("best"):
        row = frame.row(0, named=True)
        assert (row["items"], row["support"]) == (best["items"], best["support"])
        assert (f"{row['gain']:.2f}", f"{row['affinity']:.2f}") == (best["gain"], best["affinity"])


def test_rows_that_no_item_could_carry_are_not_looked_up(monkeypatch):
    """On dense data that takes many times as long as the search."""
    rows = [dict.fromkeys("abcdefgh", 2) for _ in range(200)]
    rows[0]["a"] = 20
    monkeypatch.setattr(cautions, "SizedIndex", None)
    result = motherlode.mine(dataset(rows), min_utility=2000)
    assert len(result) > cautions.SEVERAL
    assert result.notes == ()
