"""One long job on one single-thread Celery worker and on two, and a projection for more.

The data is random dense baskets, with more items until one worker takes half a minute.
`service_replay` makes the projection. With `--project 2`, it can be held against the two real workers.
"""

import io
import itertools
import statistics
from datetime import datetime
from typing import Any

from benchmarks.blocks import Block, Options, Report
from benchmarks.common import BY_UTILITY
from benchmarks.service_common import serving
from benchmarks.service_replay import Replay
from motherlode import Spec
from motherlode.io.options import ReadOptions
from motherlode.io.read import Upload
from motherlode.server.jobs import slot
from motherlode.server.settings import Settings
from motherlode.server.store.database import Database
from motherlode.server.store.schema import migrate
from motherlode.server.usecases import datasets, jobs, results
from tests.servers import PATIENCE
from tests.service.data import FIVE_LINES, random_baskets, spmf

WORKERS, JOB = Block("service_shards/workers"), Block("service_shards/job")
SPEC = BY_UTILITY | {"min_utility": 4_000, "time_limit": PATIENCE}
Run = tuple[float, int, bytes]
"""The seconds that the job took, its shards, and its result."""


def seconds_between(job: dict[str, Any], first: str, last: str) -> float:
    return (datetime.fromisoformat(job[last]) - datetime.fromisoformat(job[first])).total_seconds()


def measure(site: Any, dataset: str) -> Run:
    job = site.mine(dataset, **SPEC)
    answer = site.client.get(f"/v1/jobs/{job['id']}/result?format=csv").content
    return seconds_between(job, "created_at", "finished_at"), job["stats"].get("shards", 1), answer


def delivery(site: Any) -> float:
    """From a job's insertion to its claim, which is a message's way and a commit besides."""
    dataset = site.upload(FIVE_LINES)["id"]
    small = (site.mine(dataset, **BY_UTILITY) for _ in range(21))
    return statistics.median(seconds_between(job, "created_at", "started_at") for job in small)


def project(site: Any, content: bytes, workers: int, delivery: float) -> Run:
    apart = {
        "database_url": site.postgres.new_database(),
        "broker_url": site.redis.url.removesuffix("0") + "1",
    }
    settings = Settings(**apart, cores=1, lease_seconds=10 * PATIENCE)
    migrate(Database(settings))
    service = (replay := Replay(settings, workers, delivery)).service
    dataset = datasets.create(
        service, "default", Upload("data.txt", io.BytesIO(content)), None, ReadOptions()
    )
    job = jobs.submit(service, "default", dataset.id, Spec.parse(SPEC))
    seconds = replay.seconds_for(job.id)
    job = results.finished_job(service, "default", job.id)
    answer = b"".join(results.result_of(service, job, with_evidence=False).stream("csv"))
    return seconds, job.stats.get("shards", 1), answer


def main() -> None:
    options = Options("service_shards", __doc__)
    options.add_argument("--seconds", type=float, default=30, help="The least that one worker must take.")
    options.add_argument("--items", type=int, default=70, help="The fewest items to try.")
    options.add_argument("--project", type=int, nargs="+", default=[16, 64], help="Numbers of workers.")
    arguments = options.parse_args()
    with serving("Celery") as site:
        for items in itertools.count(arguments.items, 5):
            content = spmf(random_baskets(1_000, items, items * 3 // 5))
            runs = {"1": measure(site, dataset := site.upload(content)["id"])}
            if runs["1"][0] >= arguments.seconds:
                break
        site.add_worker()
        site.wait_until_ready(workers=2)
        runs["2"], delay = measure(site, dataset), delivery(site)
        slot.warm_up()
        runs |= {f"{count}, projected": project(site, content, count, delay) for count in arguments.project}
    one, _, right = runs["1"]
    if wrong := [name for name, (_, _, answer) in runs.items() if answer != right]:
        raise SystemExit(f"These numbers of workers gave another result than one: {wrong}")
    table = [
        (name, f"{seconds:.2f}", shards, f"{one / seconds:.2f}x")
        for name, (seconds, shards, _) in runs.items()
    ]
    report = Report.of(options, arguments)
    report.table(WORKERS, ["Workers", "Seconds", "Shards", "Speed-up"], table)
    report.table(
        JOB, ["Baskets", "Items", "A message's delivery"], [["1,000", items, f"{delay * 1000:.1f} ms"]]
    )


if __name__ == "__main__":
    main()
