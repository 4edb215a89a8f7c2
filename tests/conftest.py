"""Settings for every test: seeded Hypothesis, the reference data, and no silent skips in CI."""

import os

import pytest
from hypothesis import HealthCheck, settings

from motherlode.core import stretches
from tests import reference

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def _lacks_reference(report):
    is_skip = report.skipped and isinstance(report.longrepr, tuple)
    return is_skip and reference.FOLDER is None and report.longrepr[2].endswith(reference.MISSING)


def _forbid_skip(report):
    if report.skipped and os.environ.get("MOTHERLODE_FORBID_SKIPS") and not _lacks_reference(report):
        report.outcome = "failed"
        report.longrepr = f"Skipping is a failure here: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _forbid_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    """A whole module can skip itself as it is imported."""
    return _forbid_skip((yield))


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    if left_out := sorted(
        {report.nodeid.partition("[")[0] for report in skipped if _lacks_reference(report)}
    ):
        terminalreporter.section("Left out, for want of the reference datasets", yellow=True)
        for line in (
            *left_out,
            "To run these, set MOTHERLODE_REFERENCE to the folder of cases.json and data/.",
        ):
            terminalreporter.line(line)


@pytest.fixture
def tiny_stretches(monkeypatch):
    """Build even the smallest root on all the threads."""
    monkeypatch.setattr(stretches, "_FEWEST_ENTRIES", 1)
    monkeypatch.setattr(stretches, "_ENTRIES_AN_ITEM", 0)
