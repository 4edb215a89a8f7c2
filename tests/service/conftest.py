"""One service of each kind, for tests that only use it. Those that break one start their own."""

import pytest

from motherlode import sample
from tests import servers


@pytest.fixture(scope="package")
def local(tmp_path_factory):
    with servers.self_contained(tmp_path_factory.mktemp("local"), slice_seconds=0.1) as site:
        yield site


@pytest.fixture(scope="package")
def celery(tmp_path_factory):
    with servers.distributed(tmp_path_factory.mktemp("celery"), workers=2, slice_seconds=0.1) as site:
        yield site


@pytest.fixture(scope="package", params=["local", "celery"])
def site(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="package")
def sales(site):
    return site.upload(sample.path().read_bytes(), "sales.csv", keep="Store")
