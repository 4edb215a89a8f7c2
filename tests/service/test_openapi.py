"""Schemathesis sends what the OpenAPI document allows and forbids, and holds the answers against it."""

import subprocess
import sys

from motherlode import sample
from tests import servers

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance,response_headers_conformance"
)


def test_no_request_gives_a_500_or_an_undocumented_answer(tmp_path):
    with servers.self_contained(tmp_path, cores=1, max_time_limit=1) as site:
        dataset = site.upload(sample.path().read_bytes(), "sales.csv", keep="Store")["id"]
        job = site.mine(dataset, top_k=30)["id"]
        grid = {"datasets": [dataset], "algorithms": ["exact"], "thresholds": [{"min_utility": 1500}]}
        experiment = site.client.post("/v1/experiments", json=grid).raise_for_status().json()["id"]
        # Real ids, or nearly every request would end at a 404. Deletions get others, so that these last.
        (tmp_path / "schemathesis.toml").write_text(f"""
            [parameters]
            dataset_id = "{dataset}"
            job_id = "{job}"
            experiment_id = "{experiment}"
            column = "Store"

            [[operations]]
            include-method = "DELETE"
            parameters = {{ dataset_id = "none", job_id = "none", experiment_id = "none" }}
        """)
        command = [
            sys.executable,
            "-m",
            "schemathesis.cli",
            "run",
            f"{site.url}/openapi.json",
            "--checks",
            CHECKS,
        ]
        options = [
            "--phases",
            "examples,coverage,fuzzing",
            "--max-examples",
            "15",
            "--seed",
            "1",
            "--no-shrink",
        ]
        run = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True, check=False)
        assert run.returncode == 0, run.stdout + run.stderr
        log = site.api.log.read_text()
        assert "Traceback" not in log
        assert f'/{job}/itemsets", "status": 200' in log
