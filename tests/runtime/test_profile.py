"""gp.profile names each kernel and wait, and the line that caused it."""

from xml.etree import ElementTree

import numpy as np
import pytest

import gpuarray as gp
from support.compare import assert_equal

N = 1 << 16


@pytest.mark.planned
def test_kernels_waits_and_compiles_belong_to_their_lines(default_device):
    x = gp.asarray(np.ones(N, np.float32), device=default_device._masked())
    earlier = x + 1
    with gp.profile() as p:
        for _ in range(3):
            gp.scal(2, x)
        first = float(x[0])
        late = x * earlier
    rows = [(r.kind, r.name, r.calls, r.nbytes, r.source) for r in p.rows if r.kind != "compile"]
    assert rows[:3] == [
        ("kernel", "map_multiply", 3, 3 * 8 * N, "gp.scal(2, x)"),
        ("wait", "download", 1, 0, "first = float(x[0])"),
        ("kernel", "map_multiply", 1, 12 * N, "with gp.profile() as p:"),
    ]
    assert [row[:2] for row in rows[3:]] == [("wait", "synchronize")]
    assert sum(row.calls for row in p.rows if row.kind == "compile") == 2
    assert all(row.seconds > 0 and row.file == __file__ for row in p.rows)
    assert first == 8
    assert_equal(late, np.full(N, 16, np.float32))
    assert str(p).startswith("kernels: 4 in ")
    assert "test_profile.py:" in str(p).splitlines()[2]


def test_source_stays_text_in_the_table():
    x = gp.asarray([1.0, 2.0])
    with gp.profile() as p:
        float(x.sum())  # <script>&amp;</td>
    cells = [cell.text for cell in ElementTree.fromstring(p._repr_html_()).iter("td")]
    assert "float(x.sum())  # <script>&amp;</td>" in cells


@pytest.mark.planned
def test_profiles_nest_and_end_with_an_error():
    x = gp.asarray([1.0, 2.0])
    with gp.profile() as outer:
        with pytest.raises(ZeroDivisionError), gp.profile() as inner:
            x.scal(2).scal(1 / 0)
        float(x.sum())
    float(x.max())
    kernels = [[row.name for row in p.rows if row.kind == "kernel"] for p in (inner, outer)]
    assert kernels == [["map_multiply"], ["map_multiply", "sum_of"]]
