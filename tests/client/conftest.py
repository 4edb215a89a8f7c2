import pytest

import motherlode
from tests import servers


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    with servers.self_contained(tmp_path_factory.mktemp("client"), max_upload_bytes=5_000_000) as site:
        yield site


@pytest.fixture
def client(site):
    with motherlode.Client(site.url) as client:
        yield client


@pytest.fixture(scope="package")
def sales(site):
    with motherlode.Client(site.url) as client:
        return client.upload(motherlode.sample.path(), keep="Store")
