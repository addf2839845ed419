"""These tests are about what weak devices do by default, so float32 doesn't stand for float64."""

import pytest


@pytest.fixture(autouse=True)
def _default_settings(monkeypatch):
    monkeypatch.delenv("GPUARRAY_FLOAT64", raising=False)
