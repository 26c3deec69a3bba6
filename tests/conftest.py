import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("TURNYARD_EXAMPLES", "40")),
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything is installed, as in CI, a skipped test is a failure."""
    report = yield
    if report.skipped and os.environ.get("TURNYARD_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"This test may not skip here: {report.longrepr}"
    return report
