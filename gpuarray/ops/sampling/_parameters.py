"""The table of distributions, and the checks of their parameters."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gpuarray import _dtypes as dt
from gpuarray.ops import _operands
from gpuarray.ops.sampling._draws import real_array
from gpuarray.primitives import DeviceArray

# What must hold, and a test for where it doesn't. The test takes host or device values.
Rule: TypeAlias = tuple[str, Callable[[Mapping[str, Any]], Any]]
_MOST_POISSON_MEAN = 9.223372006484771e18  # ten deviations below the end of int64


class Distribution(NamedTuple):
    rules: tuple[Rule, ...] = ()
    rejects: bool = False  # it is drawn by rejection, in a loop
    counts: bool = False  # its values are int64
    whole: tuple[str, ...] = ()  # the names of its integer parameters


def _not_negative(name: str) -> Rule:
    return f"{name} >= 0", lambda given: given[name] < 0


def _positive(name: str) -> Rule:
    return f"{name} > 0", lambda given: given[name] <= 0


def _chance(text: str, holds: Callable[[Any], Any]) -> Rule:
    """Unlike a bound on a scale, a bound on `p` refuses NaN."""
    return text, lambda given: holds(given["p"]) ^ True


_SCALED = Distribution((_not_negative("scale"),))
_POSSIBLE = _chance("0 < p <= 1", lambda p: (p > 0) & (p <= 1))

DISTRIBUTIONS = {
    **dict.fromkeys(["random", "standard_cauchy", "uniform"], Distribution()),
    **dict.fromkeys(["exponential", "gumbel", "laplace", "logistic"], _SCALED),
    **dict.fromkeys(["normal", "rayleigh"], _SCALED),
    **dict.fromkeys(["pareto", "power"], Distribution((_positive("a"),))),
    **dict.fromkeys(["chisquare", "standard_t"], Distribution((_positive("df"),), rejects=True)),
    "lognormal": Distribution((_not_negative("sigma"),)),
    "weibull": Distribution((_not_negative("a"),)),
    "wald": Distribution((_positive("mean"), _positive("scale"))),
    "triangular": Distribution(
        (
            ("left <= mode <= right", lambda g: (g["left"] > g["mode"]) | (g["mode"] > g["right"])),
            ("left < right", lambda g: g["left"] == g["right"]),
        )
    ),
    "beta": Distribution((_positive("a"), _positive("b")), rejects=True),
    "f": Distribution((_positive("dfnum"), _positive("dfden")), rejects=True),
    "gamma": Distribution((_not_negative("shape"), _not_negative("scale")), rejects=True),
    "vonmises": Distribution((_not_negative("kappa"),), rejects=True),
    "noncentral_chisquare": Distribution((_positive("df"), _not_negative("nonc")), rejects=True),
    "noncentral_f": Distribution(
        (_positive("dfnum"), _positive("dfden"), _not_negative("nonc")), rejects=True
    ),
    "geometric": Distribution((_POSSIBLE,), counts=True),
    "logseries": Distribution((_chance("0 <= p < 1", lambda p: (p >= 0) & (p < 1)),), counts=True),
    "zipf": Distribution((("a > 1", lambda g: (g["a"] > 1) ^ True),), rejects=True, counts=True),
    "poisson": Distribution(
        (
            _not_negative("lam"),
            ("lam < 9.2e18", lambda g: (g["lam"] <= _MOST_POISSON_MEAN) ^ True),
        ),
        rejects=True,
        counts=True,
    ),
    "binomial": Distribution(
        (_not_negative("n"), _chance("0 <= p <= 1", lambda p: (p >= 0) & (p <= 1))),
        rejects=True,
        counts=True,
        whole=("n",),
    ),
    "negative_binomial": Distribution(
        (
            ("n > 0", lambda g: (g["n"] > 0) ^ True),
            _POSSIBLE,
            (
                "a mean that int64 holds",
                lambda g: (
                    (1 - g["p"]) * (g["n"] + 10 * g["n"] ** 0.5) > _MOST_POISSON_MEAN * g["p"]
                ),
            ),
        ),
        rejects=True,
        counts=True,
    ),
    "hypergeometric": Distribution(
        (
            *map(_not_negative, ("ngood", "nbad", "nsample")),
            ("ngood and nbad < 10**9", lambda g: (g["ngood"] >= 1e9) | (g["nbad"] >= 1e9)),
            ("nsample <= ngood + nbad", lambda g: g["nsample"] > g["ngood"] + g["nbad"]),
        ),
        rejects=True,
        counts=True,
        whole=("ngood", "nbad", "nsample"),
    ),
}
# These distributions round a float to get each count, so in float32 large counts lack digits.
# The other discrete ones add an offset to a whole number near the mean.
COUNTED_IN_FLOATS = {"geometric", "logseries", "zipf"}


def given_array(name: str, value: Any, others: Iterable[Any] | None) -> Any:
    """`value` as an array that stays where it is.

    The call's `others` tell the device. They are None for a draw that NumPy makes.
    """
    if isinstance(value, DeviceArray):
        return value
    host = _operands.host_array(name, value)
    if host.ndim and others is not None and dt.is_double(host.dtype):  # one number needs no device
        _operands.own_dtype(_operands.common_device(name, others), value, host)
    return host


def parameter(
    name: str, label: str, value: Any, others: Iterable[Any] | None = (), *, whole: bool = False
) -> Any:
    """A Python number, or a real array that stays where it is, so that the host checks its own."""
    if type(value) is int or (type(value) is float and not whole):
        return value
    array = given_array(name, value, others)
    if array.dtype.kind == "c" or (whole and array.dtype.kind == "f" and array.ndim):
        wanted = "integers" if whole else "real"
        raise TypeError(f"{name}: {label} must be {wanted}, not {array.dtype}")
    if isinstance(array, np.ndarray) and not array.ndim:
        return int(array) if whole else float(array)
    return array.astype(np.int64, copy=False) if whole else array


def parameters(name: str, given: Mapping[str, Any], whole: tuple[str, ...] = ()) -> dict[str, Any]:
    """Each as a `parameter`. If one is on the device, the other arrays join it."""
    values = {k: parameter(name, k, v, given.values(), whole=k in whole) for k, v in given.items()}
    if any(isinstance(value, DeviceArray) for value in values.values()):
        with _operands.common_device(name, values.values()):
            hosts = (k for k in given if isinstance(values[k], np.ndarray) and k not in whole)
            values |= {k: real_array(values[k]) for k in hosts}
    return values


def widened(array: Any) -> Any:
    """A host or device array in the widest real dtype that it has there."""
    return real_array(array) if isinstance(array, DeviceArray) else array.astype(np.float64)


def refuse(name: str, requirement: str, broken: Any) -> None:
    """Raise if any of `broken` is true. This waits if it is on the device."""
    if broken is True or (broken is not False and broken.any()):
        raise ValueError(f"{name}: the parameters must have {requirement}")
