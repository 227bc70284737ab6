import pytest

from models.storage.database import open_database, open_in_memory_database
from tests.support.encryption import TEST_KEY


@pytest.fixture(params=[None, TEST_KEY], ids=["plain", "encrypted"])
def key(request):
    return request.param


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data" / "mimic.db"


@pytest.fixture
async def file_database(path, key):
    async with open_database(path, key=key, create=True) as database:
        yield database


@pytest.fixture
async def database():
    async with open_in_memory_database() as database:
        yield database
