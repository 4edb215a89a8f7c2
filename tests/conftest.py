"""Settings for every test: seeded Hypothesis, the reference data, and no silent skips in CI."""

import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("MOTHERLODE_FORBID_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipping is a failure here: {report.longrepr}"
    return report
