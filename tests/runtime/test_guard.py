"""Inside gp.device_only, implicit transfers and host fallbacks raise, and nothing else does."""

import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse
import scipy.special
import scipy.stats

import gpuarray as gp
from support.compare import assert_equal
from support.counting import counted

HOST = np.array([[4, 1], [1, 3]], np.float32)


def execute(statement, x, host):
    names = {"gp": gp, "np": np, "scipy": scipy, "pickle": pickle, "file": io.BytesIO()}
    exec(statement, names | {"x": x, "host": host})


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("host @ x", r"upload 4 elements of float32 \(16 bytes\).*gp\.asarray"),
        ("x += host", "upload"),
        ("x * [1, 2]", "upload"),
        ("x[...] = host", "upload"),
        ("x[[1, 0]] = 0", "upload"),
        ("gp.sqrt(host)", "upload"),
        ("np.add(x, host)", "upload"),
        ("gp.concatenate([x, host])", "upload"),
        ("gp.argwhere(host)", "upload"),
        ("gp.add(x, 1, out=host)", "upload"),
        ("host += x", "upload"),
        ("np.asarray(x)", r"download 4 elements of float32.*x\.get\(\)"),
        ("host[...] = x", "download"),
        ("list(x[0])", "download"),
        ("x.data", "download"),
        ("scipy.stats.rankdata(x)", "download"),
        ("scipy.special.j0(x)", "NumPy would run j0 on the host"),
        ("gp.linalg.eig(x)", "NumPy would run eig"),
        ("gp.linalg.inv(x)", "NumPy would run inv"),
        ("gp.vectorize(abs)(x)", "NumPy would run vectorize"),
        ("gp.ma.sum(x)", "NumPy would run sum"),
    ],
)
def test_it_raises_before_anything_moves_or_changes(statement, cause):
    x, host = gp.asarray(HOST), HOST.copy()
    with counted() as counts, gp.device_only(), pytest.raises(gp.TransferError, match=cause):
        execute(statement, x, host)
    assert counts.bytes_to_device == counts.bytes_to_host == 0
    assert_equal(x, HOST)
    assert host.tolist() == HOST.tolist()


@pytest.mark.filterwarnings("ignore::gpuarray.HostFallbackWarning")
@pytest.mark.parametrize(
    "statement",
    [
        "gp.asarray(host), gp.array([host, x]), gp.ascontiguousarray(host.T)",
        "x.get(), x.get(out=host), gp.asnumpy(x), x.tolist(), x.tobytes()",
        "str(x), repr(x), f'{x}', x._repr_html_()",
        "assert x.sum() == 9 and [float(x[i, j]) for i in (0, 1) for j in (0, 1)] == [4, 1, 1, 3]",
        "x[0, 0] = np.float32(2) * gp.sqrt(4.0); x + host[0, :1]",
        "gp.save(file, x); np.save(file, x); file.seek(0); gp.load(file)",
        "gp.savetxt(file, x); file.seek(0); gp.loadtxt(file, 'f4')",
        "pickle.loads(pickle.dumps(x))",
        "gp.array2string(x), np.array_str(x), gp.array_repr(x), gp.require(host)",
        "gp.sparse.csr_array(scipy.sparse.csr_array(host)).get()",
        "gp.testing.assert_allclose(x, host)",
        "gp.hanning(8), gp.histogram_bin_edges(x, 3), gp.argwhere(x), gp.median(x)",
    ],
)
def test_explicit_transfers_single_numbers_and_a_functions_own_tables_pass(statement):
    x = gp.asarray(HOST)
    with counted() as counts, gp.device_only():
        execute(statement, x, HOST.copy())
    assert counts.bytes_to_device + counts.bytes_to_host > 0


def test_it_holds_for_its_block_and_its_thread():
    x = gp.asarray(HOST)
    with pytest.raises(gp.TransferError), gp.device_only():
        with gp.device_only(False):
            lifted = x + HOST
        with ThreadPoolExecutor(1) as thread:
            elsewhere = thread.submit(gp.add, x, HOST).result()
        x + HOST
    for result in lifted, elsewhere, x + HOST:
        assert_equal(result, 2 * HOST)


def test_a_callback_is_judged_by_its_own_calls():
    x = gp.asarray(HOST)
    with gp.device_only(), pytest.raises(gp.TransferError):
        gp.fromiter((float((x + HOST).sum()) for _ in range(2)), gp.float32)
