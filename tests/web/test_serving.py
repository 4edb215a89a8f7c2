"""How the page is served, and how it meets a server that wants a key."""

from playwright.sync_api import expect

from motherlode import sample
from tests import servers
from tests.web.steps import button, download, enter, expect_error, field, heading, status


def test_the_policy_allows_no_other_host_and_nothing_inline(site):
    policy = site.client.get("/").headers["content-security-policy"]
    assert policy.startswith("default-src 'none';")
    sources = {source for rule in policy.split(";") for source in rule.split()[1:]}
    assert {source for source in sources if not source.startswith("'sha256-")} == {"'self'", "'none'"}


def test_assets_are_compressed_and_revalidated(site):
    answer = site.client.get(path := "/static/vendor/echarts/echarts.esm.min.mjs")
    assert (answer.headers["content-encoding"], answer.headers["cache-control"]) == ("gzip", "no-cache")
    assert site.client.get(path, headers={"If-None-Match": answer.headers["etag"]}).status_code == 304


def test_a_shared_link_asks_for_the_key_which_never_enters_an_address(page, tmp_path):
    with servers.self_contained(tmp_path, cores=1) as site:
        key = site.command("keys", "create").stdout.strip()
        site.client.headers["Authorization"] = f"Bearer {key}"
        job = site.mine(site.upload(sample.path().read_bytes(), "sales.csv")["id"])["id"]
        addresses = []
        page.on("request", lambda request: addresses.append(request.url))

        page.goto(f"{site.url}/#/jobs/{job}")
        enter(page, "Key", "two words")
        expect_error(page, "Key", "whole key")
        enter(page, "Key", "wrong")
        expect_error(page, "Key", "unknown or revoked")
        enter(page, "Key", f" {key} ")
        expect(heading(page)).to_have_text("100 bundles in sales.csv")
        assert download(page, "CSV")[1] == site.client.get(f"/v1/jobs/{job}/result?format=csv").content
        page.reload()
        expect(status(page)).to_have_text("Complete")
        assert page.evaluate("localStorage.length") == 0

        button(page, "Forget key").click()
        field(page, "Remember it on this device").check()
        enter(page, "Key", key)
        expect(status(page)).to_have_text("Complete")
        (other_tab := page.context.new_page()).goto(page.url)
        expect(status(other_tab)).to_have_text("Complete")
        assert not any(key in address for address in [*addresses, page.url])


def test_a_failed_job_says_why(page, tmp_path):
    with servers.self_contained(tmp_path, cores=1, max_stored_bytes=30_000) as site:
        items = " ".join(map(str, range(1, 17)))
        dataset = site.upload(f"{items}:136:{items}\n".encode())["id"]
        page.goto(f"{site.url}/#/jobs/{site.submit(dataset, min_utility=1)['id']}")
        expect(status(page)).to_have_text("Failed")
        expect(page.locator(".empty")).to_contain_text("limit")
