"""The example that `make demo` runs."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

from support.device import HAS_FLOAT64

ROWS, COLUMNS = np.indices((30, 40))
HILL = np.round(500 + 100 * np.sin(ROWS / 9) * np.cos(COLUMNS / 11))
AGREEMENT = 1e-3 if HAS_FLOAT64 else 1e-2  # in metres; float32 resolves 1e-4 at these heights


@pytest.fixture
def demo(tmp_path, capsys):
    main = runpy.run_path(Path(__file__).parents[1] / "examples/restore_elevation.py")["main"]

    def run(*arguments):
        main([*map(str, arguments), "--output", str(tmp_path / "picture.png")])
        assert imread(tmp_path / "picture.png").std() > 0
        text = capsys.readouterr().out
        found = re.search(r"Map: (.*?),(?s:.*)answer: (.*)\n.*original: (.*)", text)
        return found[1], float(found[2]), float(found[3])

    return run


def test_the_shipped_map(demo):
    size, difference, error = demo()
    assert size == "344 x 403"
    assert difference < AGREEMENT and error < 15  # metres, of a range of 840


@pytest.mark.parametrize(
    "data", [HILL.astype(">i2"), np.asfortranarray(HILL, np.float32)], ids=["swapped", "fortran"]
)
def test_a_users_map_in_any_layout(demo, tmp_path, data):
    np.save(tmp_path / "plain.npy", HILL)
    np.save(tmp_path / "my map.npy", data)
    assert demo(tmp_path / "my map.npy") == demo(tmp_path / "plain.npy")


@pytest.mark.parametrize("data", [np.where(ROWS == 7, np.nan, HILL), np.full((9, 9), 3), HILL[:1]])
def test_maps_with_holes_no_relief_or_one_row(demo, tmp_path, data):
    np.save(tmp_path / "map.npy", data)
    size, difference, error = demo(tmp_path / "map.npy", "--enlarge", 2)
    assert size == f"{2 * data.shape[0]} x {2 * data.shape[1]}"
    assert difference < AGREEMENT and error < 2


@pytest.mark.parametrize(
    ("save", "message"),
    [
        (lambda file: file.write(b"1,2\n3,4\n5,6\n"), "not a readable .npy file"),
        (lambda file: np.savez(file, HILL), "not a readable .npy file"),
        (lambda file: np.save(file, np.ones(5)), r"shape \(5,\)"),
        (lambda file: np.save(file, HILL * 1j), "complex128"),
        (lambda file: np.save(file, HILL * np.nan), "too few finite values"),
    ],
)
def test_a_bad_file_is_named(demo, tmp_path, save, message):
    with open(tmp_path / "map.npy", "wb") as file:
        save(file)
    with pytest.raises(SystemExit, match=message):
        demo(tmp_path / "map.npy")
