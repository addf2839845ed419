"""gp.profile names each kernel, wait and transfer, and the line that caused it."""

from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
import scipy.stats
from IPython.core.compilerop import CachingCompiler

import gpuarray as gp
from gpuarray import _profile
from gpuarray.runtime import _staging
from support.compare import assert_equal
from support.counting import counted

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
    assert rows[:4] == [
        ("kernel", "map_multiply", 3, 3 * 8 * N, "gp.scal(2, x)"),
        ("wait", "download", 1, 0, "first = float(x[0])"),
        ("transfer", "to host", 1, 4, "first = float(x[0])"),
        ("kernel", "map_multiply", 1, 12 * N, "with gp.profile() as p:"),
    ]
    assert [row[:2] for row in rows[4:]] == [("wait", "synchronize")]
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


def transfers(profile):
    return [(r.name, r.calls, r.nbytes, r.source) for r in profile.rows if r.kind == "transfer"]


@pytest.mark.parametrize(("size", "discrete"), [(9, False), (N, False), (9, True), (N, True)])
def test_transfers_belong_to_the_users_lines(size, discrete, default_device, monkeypatch):
    monkeypatch.setattr(_staging, "LEAST_BYTES", 1 << 17)
    device = default_device._masked(discrete=True) if discrete else default_device
    host = np.arange(size, dtype=np.float32)
    with counted() as counts, gp.profile() as p:
        x = gp.asarray(host, device=device)
        ranks = scipy.stats.rankdata(x)
    assert transfers(p) == [
        ("to device", 1, counts.bytes_to_device, "x = gp.asarray(host, device=device)"),
        ("to host", 1, counts.bytes_to_host, "ranks = scipy.stats.rankdata(x)"),
    ]
    assert counts.bytes_to_host == host.nbytes and ranks[-1] == size


def test_a_hint_names_each_line_that_uploads_the_same_data_again():
    host, changing = np.eye(8, dtype=np.float32), np.zeros(8, np.float32)
    x = gp.asarray(changing)
    with gp.profile() as p:
        for turn in range(5):
            changing[turn] = 1
            x = x + changing
            x = host[::-1, 0] * x
            x = host.T @ x  # <b>
        for _ in range(2):
            x = host @ x
    assert [row[1:3] for row in transfers(p)] == [(5, 160), (5, 160), (5, 1280), (2, 512)]
    matrix, column = p.hints
    assert "again 4 times (1,024 bytes)" in matrix and matrix.endswith("host.T @ x  # <b>")
    assert column.endswith("x = host[::-1, 0] * x")
    assert f"hint: {matrix}" in str(p).splitlines()
    assert f"hint: {matrix}" in ElementTree.fromstring(p._repr_html_()).itertext()


@pytest.mark.filterwarnings("ignore::gpuarray.HostFallbackWarning")
def test_no_hint_is_given_for_what_a_function_uploads_by_itself():
    x = gp.asarray([[4, 1], [1, 3]], gp.float32)
    with gp.profile() as p:
        for _ in range(3):
            gp.hanning(8)
            gp.linalg.inv(x)
            gp.polynomial.polynomial.polyder(x)
    assert sum(row[1] for row in transfers(p) if row[0] == "to device") == 9
    assert p.hints == []


def test_a_long_profile_keeps_totals_in_place_of_records(monkeypatch):
    monkeypatch.setattr(_profile, "_MOST_RECORDS", 4)
    x = gp.asarray([1.0, 2.0])
    with counted() as counts, gp.profile() as p:
        for _ in range(20):
            float(x.sum())
    assert len(p._records) == 4
    assert sum(row.calls for row in p.rows if row.kind == "kernel") == counts.launches >= 20


def test_a_scripts_report_has_the_costliest_lines_of_each_kind():
    whole = _profile.Profile()
    for line in range(1, 9):
        for kind, name in ("numpy", "eig"), ("numpy", "inv"), ("compile", "map"), ("wait", "read"):
            whole.append(_profile.Record(kind, name, ("a.py", line, ""), host_seconds=line))
    rows = [line.split() for line in _profile.costliest_lines(whole).splitlines()[2:]]
    lines = [8, 7, 6, 5, 4]
    assert rows[:5] == [[f"a.py:{n}", "compile", "map", "1", f"{n}000000"] for n in lines]
    assert rows[5:] == [[f"a.py:{n}", "numpy", "eig,", "inv", "2", f"{2 * n}000000"] for n in lines]


def test_a_notebooks_line_is_named_by_its_cell(monkeypatch):
    shell = SimpleNamespace(compile=CachingCompiler())
    monkeypatch.setattr("IPython.get_ipython", lambda: shell)
    whole = _profile.Profile()
    for file in shell.compile.cache("x + 1", 7), "folder/a.py":
        whole.append(_profile.Record("numpy", "eig", (file, 1, "")))
    assert [line.split()[0] for line in str(whole).splitlines()[2:]] == ["In[7]:1", "a.py:1"]
