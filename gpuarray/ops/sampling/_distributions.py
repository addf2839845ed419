"""The distributions of single numbers, which `Generator` and `RandomState` share."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gpuarray import _dtypes as dt
from gpuarray._dtypes import DType
from gpuarray.ops import _operands
from gpuarray.ops.sampling import _draws
from gpuarray.ops.sampling._parameters import COUNTED_IN_FLOATS, DISTRIBUTIONS, parameters, refuse
from gpuarray.primitives import DeviceArray


class Distributions:
    """Parameters broadcast against each other and `size`. Checking one on the device waits.

    Without `size` and with only host scalars as parameters, NumPy draws one Python number.
    """

    _bits: np.random.BitGenerator  # the only state; it gives each draw its Philox key
    _host: Any  # NumPy's generator over the same bits

    def _sample(self, name: str, size: Any, precision: DType | None = None, /, **given: Any) -> Any:
        rules, rejects, counts, whole = DISTRIBUTIONS[name]
        values = parameters(name, given, whole)
        if size is None and all(map(_operands.is_host_scalar, values.values())):
            number = getattr(self._host, name)(*values.values())
            return np.float32(number) if precision is dt.FLOAT32 else number
        device = _operands.common_device(name, values.values())
        shape = _draws.shape_of(name, size, list(values.values()))
        for requirement, broken in rules:
            refuse(name, requirement, broken(values))
        real = precision or device._capabilities.fit(dt.FLOAT64)
        typed = [(v, dt.INT64 if k in whole else real) for k, v in values.items()]
        function, dtype = _draws.typed(name, real), dt.INT64 if counts else real
        drawn = _draws.draw(self._bits, device, function, shape, dtype, typed, rejects=rejects)
        coarse = real is dt.FLOAT32 and name in COUNTED_IN_FLOATS
        return _draws.with_all_digits(self._bits, drawn) if coarse else drawn

    def _standard(
        self, name: str, size: Any, dtype: DTypeLike | None, out: Any, /, **given: Any
    ) -> Any:
        """A distribution whose method takes `dtype` and `out`."""
        device = _operands.common_device(name, (out, *given.values()))
        capabilities = device._capabilities
        real = capabilities.fit(dt.FLOAT64) if dtype is None else capabilities.require(dtype)
        if real is not dt.FLOAT32 and real is not dt.FLOAT64:
            raise TypeError(f"{name}: dtype must be float32 or float64, not {real}")
        if out is None:
            if size is None and name == "random":  # rounding a double could give 1
                return np.random.Generator(self._bits).random(None, real)
            return self._sample(name, size, real, **given)
        view = _operands.writeable_view(name, "out", out)
        if view.dtype is not real:
            raise TypeError(f"{name}: out is {view.dtype}, so pass dtype=gp.{view.dtype}")
        if size is not None and _draws.shape_of(name, size, ()) != view.shape:
            raise ValueError(f"{name}: size is {size}, but out has shape {view.shape}")
        with device:
            out[...] = self._sample(name, view.shape, real, **given)
        return out

    def random(
        self, size: Any = None, dtype: DTypeLike | None = None, out: DeviceArray | None = None
    ) -> Any:
        """Uniform values in [0, 1)."""
        return self._standard("random", size, dtype, out)

    def standard_normal(
        self, size: Any = None, dtype: DTypeLike | None = None, out: DeviceArray | None = None
    ) -> Any:
        """Normal values with the mean 0 and the deviation 1."""
        return self._standard("normal", size, dtype, out, loc=0.0, scale=1.0)

    def standard_exponential(
        self,
        size: Any = None,
        dtype: DTypeLike | None = None,
        method: str = "zig",
        out: DeviceArray | None = None,
    ) -> Any:
        """Exponential values with the mean 1. On the device either `method` takes a logarithm."""
        if method not in ("zig", "inv"):
            raise ValueError(f"standard_exponential: method must be 'zig' or 'inv', not {method!r}")
        return self._standard("exponential", size, dtype, out, scale=1.0)

    def standard_gamma(
        self,
        shape: Any,
        size: Any = None,
        dtype: DTypeLike | None = None,
        out: DeviceArray | None = None,
    ) -> Any:
        """The gamma distribution with the scale 1."""
        return self._standard("gamma", size, dtype, out, shape=shape, scale=1.0)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        """Uniform values from `low` up to `high`, which only rounding can reach."""
        first, last = parameters("uniform", {"low": low, "high": high}).values()
        width = last * 1.0 - first
        finite = abs(width) < np.inf
        if not (finite is True or np.all(finite)):
            raise OverflowError("uniform: high - low must be finite")
        if isinstance(self._host, np.random.Generator):  # RandomState takes either order
            refuse("uniform", "low <= high", width < 0)
        return self._sample("uniform", size, low=low, high=high)

    def beta(self, a: Any, b: Any, size: Any = None) -> Any:
        """The beta distribution on [0, 1]."""
        return self._sample("beta", size, a=a, b=b)

    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        """The successes in `n` trials that each have the chance `p`."""
        return self._sample("binomial", size, n=n, p=p)

    def chisquare(self, df: Any, size: Any = None) -> Any:
        """The sum of `df` squared standard normal values."""
        return self._sample("chisquare", size, df=df)

    def exponential(self, scale: Any = 1.0, size: Any = None) -> Any:
        """The exponential distribution with the mean `scale`."""
        return self._sample("exponential", size, scale=scale)

    def f(self, dfnum: Any, dfden: Any, size: Any = None) -> Any:
        """Fisher's F distribution."""
        return self._sample("f", size, dfnum=dfnum, dfden=dfden)

    def gamma(self, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
        """The gamma distribution, whose mean is `shape * scale`."""
        return self._sample("gamma", size, shape=shape, scale=scale)

    def geometric(self, p: Any, size: Any = None) -> Any:
        """The trials up to and including the first success."""
        return self._sample("geometric", size, p=p)

    def gumbel(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        """Gumbel's distribution of maxima."""
        return self._sample("gumbel", size, loc=loc, scale=scale)

    def hypergeometric(self, ngood: Any, nbad: Any, nsample: Any, size: Any = None) -> Any:
        """The good items among `nsample` that are drawn without replacement."""
        return self._sample("hypergeometric", size, ngood=ngood, nbad=nbad, nsample=nsample)

    def laplace(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        """The double exponential distribution."""
        return self._sample("laplace", size, loc=loc, scale=scale)

    def logistic(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        """The logistic distribution."""
        return self._sample("logistic", size, loc=loc, scale=scale)

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        """The exponential of a normal value with this mean and deviation."""
        return self._sample("lognormal", size, mean=mean, sigma=sigma)

    def logseries(self, p: Any, size: Any = None) -> Any:
        """The logarithmic series distribution on 1, 2, 3 and so on."""
        return self._sample("logseries", size, p=p)

    def negative_binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        """The number of failures before `n` successes."""
        return self._sample("negative_binomial", size, n=n, p=p)

    def noncentral_chisquare(self, df: Any, nonc: Any, size: Any = None) -> Any:
        """The noncentral chi-squared distribution."""
        return self._sample("noncentral_chisquare", size, df=df, nonc=nonc)

    def noncentral_f(self, dfnum: Any, dfden: Any, nonc: Any, size: Any = None) -> Any:
        """The noncentral F distribution."""
        return self._sample("noncentral_f", size, dfnum=dfnum, dfden=dfden, nonc=nonc)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        """The normal distribution with the mean `loc` and the deviation `scale`."""
        return self._sample("normal", size, loc=loc, scale=scale)

    def pareto(self, a: Any, size: Any = None) -> Any:
        """The Pareto distribution that starts at 0, also named after Lomax."""
        return self._sample("pareto", size, a=a)

    def poisson(self, lam: Any = 1.0, size: Any = None) -> Any:
        """Poisson's distribution with the mean `lam`."""
        return self._sample("poisson", size, lam=lam)

    def power(self, a: Any, size: Any = None) -> Any:
        """The distribution on [0, 1] with the density `a * x ** (a - 1)`."""
        return self._sample("power", size, a=a)

    def rayleigh(self, scale: Any = 1.0, size: Any = None) -> Any:
        """Rayleigh's distribution with the mode `scale`."""
        return self._sample("rayleigh", size, scale=scale)

    def standard_cauchy(self, size: Any = None) -> Any:
        """Cauchy's distribution with the mode 0 and the half width 1."""
        return self._sample("standard_cauchy", size)

    def standard_t(self, df: Any, size: Any = None) -> Any:
        """Student's t distribution."""
        return self._sample("standard_t", size, df=df)

    def triangular(self, left: Any, mode: Any, right: Any, size: Any = None) -> Any:
        """The triangular distribution."""
        return self._sample("triangular", size, left=left, mode=mode, right=right)

    def vonmises(self, mu: Any, kappa: Any, size: Any = None) -> Any:
        """Angles in [-pi, pi] from von Mises's distribution."""
        return self._sample("vonmises", size, mu=mu, kappa=kappa)

    def wald(self, mean: Any, scale: Any, size: Any = None) -> Any:
        """The inverse Gaussian distribution."""
        return self._sample("wald", size, mean=mean, scale=scale)

    def weibull(self, a: Any, size: Any = None) -> Any:
        """Weibull's distribution with the scale 1."""
        return self._sample("weibull", size, a=a)

    def zipf(self, a: Any, size: Any = None) -> Any:
        """The zeta distribution on 1, 2, 3 and so on."""
        return self._sample("zipf", size, a=a)
