"""examples/solve_sparse.py."""

import gzip
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from support.device import WIDEST

main = runpy.run_path(Path(__file__).parents[2] / "examples/solve_sparse.py")["main"]
BANNER = "%%MatrixMarket matrix coordinate "
GOOD = BANNER + "real symmetric\n% Größe\n3 3 4\n1 1 4\n2 1 -1\n2 2 3\n3 3 2\n"
FILES = {
    "plain.mtx": GOOD.encode(),
    "windows lines.mtx": GOOD.replace("\n", "\r\n").encode("cp1252"),
    "packed.mtx.gz": gzip.compress(GOOD.encode()),
    "complex.mtx": (BANNER + "complex hermitian\n2 2 3\n1 1 4 0\n2 1 1 1\n2 2 3 0\n").encode(),
    "dense.mtx": b"%%MatrixMarket matrix array integer general\n2 2\n2\n1\n1\n3\n",
}


def assert_solved(text):
    residuals = [float(found) for found in re.findall(r"residual (\S+)", text)]
    assert len(residuals) == 2 and max(residuals) <= 2 * np.finfo(WIDEST).eps ** 0.5


def test_poissons_equation(capsys):
    main(["--side", "20"])
    assert_solved(capsys.readouterr().out)


@pytest.mark.parametrize("name", FILES)
def test_a_users_file(name, tmp_path, capsys):
    (tmp_path / name).write_bytes(FILES[name])
    main([str(tmp_path / name)])
    assert_solved(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2\n3,4\n", "not a readable Matrix Market file"),
        (GOOD[:-6], "not a readable Matrix Market file"),
        (GOOD.replace("symmetric", "general"), "not symmetric"),
        (GOOD.replace("2 2 3", "2 2 -3"), "not positive definite"),
        (GOOD.replace("2 2 3", "2 2 nan"), "not finite"),
        (BANNER + "real general\n2 3 1\n1 1 4\n", r"shape \(2, 3\)"),
    ],
)
def test_a_bad_file_is_named(text, message, tmp_path):
    (tmp_path / "bad.mtx").write_text(text, encoding="utf-8")
    with pytest.raises(SystemExit, match=message):
        main([str(tmp_path / "bad.mtx")])


def test_too_few_steps_are_an_error():
    with pytest.raises(SystemExit, match="no solution within 3 steps"):
        main(["--side", "20", "--steps", "3"])


def test_the_last_step_may_be_the_one_that_solves(tmp_path, capsys):
    (tmp_path / "small.mtx").write_bytes(FILES["plain.mtx"])
    main([str(tmp_path / "small.mtx"), "--steps", "5"])
    assert_solved(capsys.readouterr().out)
