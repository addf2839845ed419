"""What a running sum or product keeps although it rounds."""

import numpy as np

import gpuarray as gp
from support.compare import SUM_ERROR, assert_close


def check_monotonic(shape, axis):
    """Each step has the sign of its element, or is zero. Gaps and tiny elements put many of the
    sums next to a tie, at every kind of boundary between the pieces of a scan."""
    rng = np.random.default_rng(0)
    sizes = rng.random(shape) * 2.0 ** rng.choice([0, -12, -24, -40], shape)
    gaps = (rng.random(shape) < 0.5) | (np.sin(np.indices(sizes.shape)[axis] / 2500) > 0.5)
    sizes = np.where(gaps, 0, sizes).astype(np.float32)
    later = (slice(None),) * axis + (slice(1, None),)
    for terms in sizes, sizes * rng.choice(np.float32([-1, 1]), shape):
        sums = gp.cumsum(terms, axis)
        steps = np.diff(sums.get(), axis=axis)
        assert not steps[terms[later] == 0].any()
        assert (steps * terms[later] >= 0).all()
        exact = terms.cumsum(axis, np.float64).astype(np.float32)
        assert_close(sums, exact, SUM_ERROR, abs(terms).cumsum(axis, np.float64))
    factors = 1 - sizes / 4096
    steps = np.diff(gp.cumprod(factors, axis).get(), axis=axis)
    assert not steps[factors[later] == 1].any()
    assert (steps <= 0).all()
