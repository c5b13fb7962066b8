import logging

import pytest


@pytest.fixture
def saved(tmp_path):
    def save(data, name="corpus"):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return tmp_path / name

    return save


@pytest.fixture(autouse=True)
def _hearing_notices(caplog):
    caplog.set_level(logging.INFO, "tagwren")
