import pytest

from sarcdemo.data import tables


@pytest.fixture
def opened(tmp_path):
    def saved(content, name="posts.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tables.read(tmp_path / name, **options)

    return saved
