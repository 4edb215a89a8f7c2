import gzip
import socket

import pytest

from tests import servers
from tests.servers import eventually
from tests.service.data import (
    ENDLESS,
    ENDLESS_DATA,
    FIVE_LINES,
    assert_tidy,
    problem,
    query,
    random_baskets,
    spmf,
)

LIMITS = {
    "max_upload_bytes": "1MB",
    "max_decompressed_bytes": "5MB",
    "max_queued_jobs": 2,
    "max_stored_bytes": "200kB",
    "max_time_limit": 300,
    "job_memory_bytes": "200MB",
}


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    with servers.self_contained(
        tmp_path_factory.mktemp("limits"), cores=1, slice_seconds=1000, **LIMITS
    ) as site:
        yield site


@pytest.fixture
def site(limited):
    yield limited
    for dataset in limited.client.get("/v1/datasets").json()["datasets"]:
        limited.client.delete(f"/v1/datasets/{dataset['id']}")
    assert_tidy(limited)


def test_an_upload_past_the_limit_is_refused_before_its_body_is_sent(site):
    with socket.create_connection(("127.0.0.1", site.api.port), timeout=60) as connection:
        connection.sendall(
            b"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999999\r\n\r\n"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize(
    "content",
    [lambda: iter([FIVE_LINES * 1000] * 50), lambda: gzip.compress(FIVE_LINES * 200_000)],
    ids=["chunked", "gzip"],
)
def test_an_upload_that_only_turns_out_too_large_is_refused(site, content):
    assert problem(site.client.post("/v1/datasets", content=content()), 413)["code"] == "too_large"


def test_unfinished_jobs_are_limited(site):
    request = {"dataset_id": site.upload(ENDLESS_DATA)["id"], **ENDLESS}
    first, _, refused = (site.client.post("/v1/jobs", json=request) for _ in range(3))
    assert "limit is 2" in problem(refused, 429)["detail"]
    assert refused.headers["retry-after"]
    site.client.post(f"{first.headers['location']}/cancel")
    assert site.client.post("/v1/jobs", json=request).status_code == 202


def test_stored_bytes_are_limited_and_deleting_frees_them(site):
    content = spmf(random_baskets(1_000, 200, 80))
    first = site.upload(content)
    assert 100_000 < first["stored_bytes"] < 200_000
    assert problem(site.client.post("/v1/datasets", content=content), 413)["code"] == "storage_limit"
    job = site.submit(first["id"], min_utility=1, max_length=3, max_results=100_000)
    assert site.finish(job["id"])["error"]["code"] == "storage_limit"
    site.client.delete(f"/v1/datasets/{first['id']}")
    site.upload(content)


def test_the_operator_s_limit_lowers_a_default_but_refuses_a_request(site):
    dataset = site.upload(FIVE_LINES)["id"]
    assert site.mine(dataset)["spec"]["time_limit"] == 300
    assert (
        problem(site.client.post("/v1/jobs", json={"dataset_id": dataset, "time_limit": 301}), 422)["field"]
        == "time_limit"
    )


def test_a_job_that_exhausts_memory_fails_and_harms_no_other(site):
    greedy = site.submit(site.upload(ENDLESS_DATA)["id"], min_utility=1, max_results=20_000_000)["id"]
    bystander = site.submit(site.upload(FIVE_LINES)["id"], top_k=2)["id"]
    assert site.finish(greedy)["error"]["code"] == "out_of_memory"
    assert site.finish(bystander)["status"] == "succeeded"


def test_a_retention_time_deletes_what_is_old_and_unused(tmp_path):
    with servers.self_contained(tmp_path, cores=1, retention_days=30) as site:
        unused, used, new = (site.upload(FIVE_LINES)["id"] for _ in range(3))
        old_job, new_job = site.mine(unused)["id"], site.mine(used)["id"]
        query(site, f"UPDATE datasets SET created_at = 1 WHERE id <> '{new}' RETURNING id")
        query(site, f"UPDATE jobs SET finished_at = 1 WHERE id = '{old_job}' RETURNING id")
        eventually(
            lambda: site.client.get(f"/v1/datasets/{unused}").status_code == 404, "the old dataset to go"
        )
        assert [dataset["id"] for dataset in site.client.get("/v1/datasets").json()["datasets"]] == [
            new,
            used,
        ]
        assert [job["id"] for job in site.client.get("/v1/jobs").json()["jobs"]] == [new_job]
        assert_tidy(site)
