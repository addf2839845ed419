"""Every public function beside NumPy's, on the kinds of argument for which NumPy must answer.

Each function is tried with many patterns of arguments. A pattern counts where NumPy accepts it.
"""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import gpuarray as gp
from gpuarray.interop._mirror import leaves
from support.device import WIDEST, as_held, for_widest, held

VECTOR, PLACES = np.array([3.0, 0.5, 2.0], WIDEST), np.array([2, 0, 1])
MATRIX = np.array([[4.0, 1, 2], [1, 5, 3], [2, 3, 9]], WIDEST)
GAPS = np.array([3.0, np.nan, 2.0], WIDEST)
PATTERNS = [
    lambda a: (a,),
    lambda a: (a, a),
    lambda a: (a, a, a),
    lambda a: (a, 0),
    lambda a: (a, 1),
    lambda a: (a, 3),
    lambda a: (a, -1),
    lambda a: (a, False),
    lambda a: (a, 0, 1),
    lambda a: (a, 1, 0),
    lambda a: (a, [0, 1]),
    lambda a: (a, (3, 3)),
    lambda a: (a, PLACES, 0),
    lambda a: (a, 0, a),
    lambda a: ([a, a],),
    lambda a: (PLACES > 0, a),
    lambda a: (PLACES > 0, a, a),
    lambda a: (MATRIX.copy(), a),
    lambda a: (3, a),
    lambda a: ("ij->ji", a),
]
# They make a device array of any numbers, or take files, callables or options of the process.
NOT_SWEPT = (
    "array",
    "asarray",
    "ascont",
    "asany",
    "asfort",
    "require",
    "from",
    "load",
    "print",
    "save",
    "set_",
)
UFUNCS = {"add", "divmod", "isnan", "less", "matmul", "sqrt", "vecdot"}  # the rest are like these
UNDEFINED = {"empty", "empty_like"}


def functions():
    modules = [(gp, np), (gp.linalg, np.linalg), (gp.fft, np.fft)]
    for ours, theirs in [*modules, (gp.lib.stride_tricks, np.lib.stride_tricks)]:
        for name in ours.__all__:
            own, original = getattr(ours, name), getattr(theirs, name, None)
            plain = callable(original) and not isinstance(original, type) and own is not original
            skipped = name.startswith(NOT_SWEPT) and not name.startswith("array_")
            skipped |= isinstance(original, np.ufunc) and name not in UFUNCS
            if plain and not skipped and name not in UNDEFINED | {"as_strided"}:
                yield name, own, original


def accepted(make):
    """Each call that NumPy accepts: a label, gpuarray's function, a pattern and NumPy's result."""
    for name, own, original in functions():
        for number, pattern in enumerate(PATTERNS):
            try:
                result = original(*pattern(subject := make()))
            except Exception:
                continue
            yield f"{name}, pattern {number}", own, original, pattern, subject, result


def differs(actual, expected):
    """A device array may stand for a plain array of numbers. Anything else must be as it is."""
    if hasattr(expected, "__next__"):
        actual, expected = list(actual), list(expected)
    got, want = list(leaves(actual)), list(leaves(expected))
    return len(got) != len(want) or any(map(_leaf_differs, got, want))


def _leaf_differs(got, want):
    if isinstance(got, gp.DeviceArray):
        got = got.get()[()] if gp.isscalar(got) else got.get()
        want = as_held(want) if isinstance(want, (np.ndarray, np.generic)) else want
    if isinstance(got, (np.number, np.bool)) and type(want) in (int, np.ndarray):
        want = np.asarray(want)[()]  # a result without axes is a scalar
    if isinstance(got, np.number) and isinstance(want, np.number):
        got, want = as_held(got), as_held(want)
    if isinstance(want, np.dtype) and want.char in "dD" and got == held(want):
        return not isinstance(got, np.dtype)
    if type(got) is not type(want):
        return True
    if isinstance(want, (pd.Series, pd.DataFrame, xr.DataArray)):
        return not want.equals(got)
    if not np.array_equal(np.ma.getmask(got), np.ma.getmask(want)):
        return True
    got, want = np.asarray(got), np.asarray(want)
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        return True
    if want.dtype.kind in "fc":
        return not np.allclose(got, want, for_widest(1e-12), for_widest(1e-14), equal_nan=True)
    return repr(got) != repr(want)


def check_all(calls):
    """Each is a label, a call and its expected result."""
    wrong, count = [], 0
    for label, call, expected in calls:
        count += 1
        try:
            if differs(call(), expected):
                wrong.append(label)
        except Exception as error:
            # NumPy broadcasts a few results into an `out` that gpuarray refuses.
            if not re.search("out has shape|out is written", str(error)):
                wrong.append(f"{label}: {error!r}")
    assert count
    assert not wrong, "; ".join(wrong)


@pytest.fixture(autouse=True)
def _only_the_fallback_warns():
    with warnings.catch_warnings(action="ignore"):
        warnings.simplefilter("error", gp.HostFallbackWarning)
        yield


NOT_HELD = {
    "text": lambda: np.array(["b", "a", "c"]),
    "a list of text": lambda: ["b", "a", "c"],
    "dates": lambda: np.array(["2031-03-04", "2031-02-26", "2031-03-05"], "M8[D]"),
    "durations": lambda: np.array([3, 1, 2], "m8[s]"),
    "objects": lambda: MATRIX.astype(object),
    "records": lambda: np.array([(3, 0.5), (8, 1.25), (1, 2)], "i4,f8"),
    "masked": lambda: np.ma.masked_less(MATRIX, 2),
    "long double": lambda: VECTOR.astype(np.longdouble),
}


@pytest.mark.parametrize("kind", NOT_HELD)
def test_data_that_no_device_holds_gives_numpys_results(kind):
    make = NOT_HELD[kind]
    calls = (
        (label, lambda own=own, pattern=pattern: own(*pattern(make())), result)
        for label, own, _, pattern, _, result in accepted(make)
    )
    check_all(calls)


class Subclass(np.ndarray):
    pass


WITH_OWN_WAYS = {
    "a column": lambda: pd.Series(GAPS, index=[2, 1, 0]),
    "a column of integers": lambda: pd.Series(PLACES, index=[2, 1, 0]),
    "an index": lambda: pd.Index(PLACES),
    "a frame": lambda: pd.DataFrame(MATRIX),
    "a named vector": lambda: xr.DataArray(GAPS.copy()),
    "a named matrix": lambda: xr.DataArray(MATRIX.copy()),
    "a subclass": lambda: MATRIX.copy().view(Subclass),
    "a list": lambda: [0, 2, 1],
}


@pytest.mark.parametrize("kind", WITH_OWN_WAYS)
def test_what_is_more_than_its_values_gives_numpys_results(kind):
    make = WITH_OWN_WAYS[kind]

    def calls():
        for label, own, original, pattern, _, result in accepted(make):
            try:
                bare = original(*pattern(np.array(make())))
            except Exception:
                continue
            if differs(bare, result):
                yield label, lambda own=own, pattern=pattern: own(*pattern(make())), result

    check_all(calls())


@pytest.mark.parametrize("host", [VECTOR, MATRIX, MATRIX.T + 1j, MATRIX[None]])
def test_a_view_of_a_numpy_array_is_numpys_and_a_write_to_one_lands(host):
    def sharing(result, subject):
        arrays = (a for a in leaves(result) if isinstance(a, (np.ndarray, gp.DeviceArray)))
        return [isinstance(a, np.ndarray) and np.shares_memory(a, subject) for a in arrays]

    def run(own, pattern):
        subject = host.copy("K")
        result = own(*pattern(subject))
        return sharing(result, subject), subject

    calls = (
        (label, lambda own=own, pattern=pattern: run(own, pattern), (shared, subject))
        for label, own, _, pattern, subject, result in accepted(lambda: host.copy("K"))
        if any(shared := sharing(result, subject)) or not np.array_equal(subject, host)
    )
    check_all(calls)


POLYNOMIALS = ["polynomial", "chebyshev", "legendre", "laguerre", "hermite", "hermite_e"]
MODULES = ["char", "emath", "ma", "rec", "strings", *(f"polynomial.{p}" for p in POLYNOMIALS)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("path", [*MODULES, "polynomial.polyutils"])
def test_numpys_own_modules_treat_device_arrays_as_arrays(path):
    warnings.simplefilter("ignore")
    ours, theirs = gp, np
    for part in path.split("."):
        ours, theirs = getattr(ours, part), getattr(theirs, part)
    patterns = [
        *PATTERNS[:6],
        lambda a: (a, a[..., None] * a),
        lambda a: (a, a, a[..., None] * a),
        lambda a: (a, a, 1),
        lambda a: ("%d", a),
    ]

    def calls():
        for name in sorted(set(theirs.__all__) - UNDEFINED):
            if name.startswith(("masked_all", "from")) or isinstance(getattr(theirs, name), type):
                continue
            for number, pattern in enumerate(patterns):
                for host in VECTOR, PLACES:
                    try:
                        expected = getattr(theirs, name)(*pattern(host.copy()))
                    except Exception:
                        continue
                    arguments = pattern(gp.asarray(host))
                    function = getattr(ours, name)
                    yield f"{name}, {number}", lambda f=function, a=arguments: f(*a), expected

    check_all(calls())
