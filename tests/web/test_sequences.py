"""What customers buy next, from the question to the picture and the table."""

from playwright.sync_api import expect

from tests.web.steps import (
    ask_by_default,
    button,
    chart,
    column,
    download,
    field,
    heading,
    rows,
    search,
    unfold,
)


def expect_table(page, site, job, **query):
    listed = site.client.get(f"/v1/jobs/{job['id']}/itemsets", params={"limit": 25, **query}).json()[
        "itemsets"
    ]
    expect(column(page, "Sequences", "Customers")).to_have_text([f"{row['support']:,}" for row in listed])
    expect(rows(page, "Sequences").first.locator(".bundle")).to_have_text(
        "→".join(map("".join, listed[0]["names"]))
    )
    return listed


def test_one_choice_shows_what_leads_to_what(page, site, sales):
    job = ask_by_default(page, site, sales, "What comes next", "sequences")
    expect(heading(page)).to_contain_text("100 sequences")
    best = expect_table(page, site, job)[0]
    expect(chart(page, "What leads to what")).to_contain_text(best["names"][0][0])

    rows(page, "Sequences").first.click()
    expect(button(page, "Clear filters")).to_be_visible()
    expect_table(page, site, job, item=[key for step in best["steps"] for key in step])
    assert download(page, "SPMF")[1].decode().startswith(" -1 ".join(map(" ".join, best["steps"])))


def test_its_own_settings_reach_the_search_of_each_group(form, site):
    field(form, "What comes next").check()
    field(form, "Most days between steps").fill("30")
    field(form, "No item twice").check()
    field(form, "Fewest customers").fill("2")
    field(form, "Ask separately for").select_option("Store")
    job = search(form, site)
    asked = {"max_gap": 30, "distinct_items": True, "min_support": 2, "by": "Store"}
    assert {name: job["spec"][name] for name in asked} == asked
    expect(form.get_by_text("at most 30 days apart")).to_be_visible()
    expect(rows(form, "Sequences")).to_have_count(25)


def test_nothing_about_sequences_speaks_of_bundles(form, site):
    field(form, "What comes next").check()
    expect(form.get_by_label("Steps", exact=True)).to_contain_text("Find sequences")
    unfold(form, "Advanced")
    expect(form.locator(".search :is(h2, .hint, .field:not(.question *))", has_text="bundle")).to_have_count(
        0
    )
    field(form, "How many sequences").fill("")
    field(form, "Minimum value").select_option("An amount")
    field(form, "Least value").fill("1")
    field(form, "Most sequences to keep").fill("3")
    search(form, site)
    expect(form.get_by_text("only the best of the sequences that qualify")).to_be_visible()
    expect(form.get_by_text("Raise “Most sequences to keep”")).to_be_visible()
    expect(form.get_by_label("Steps", exact=True)).to_contain_text("Find sequences")
    form.goto("/#/history")
    expect(column(form, "Searches", "Found").first).to_have_text("3")
