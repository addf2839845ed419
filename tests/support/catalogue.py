"""The package's catalogue of calls, held to the tests' tolerance on the current device."""

import warnings

import numpy as np

import gpuarray as gp
from gpuarray.checks import catalogue
from gpuarray.checks.catalogue import Input as Input
from support.compare import SUM_ERROR, assert_close
from support.routes import take_plans


class Checked:
    def __init__(self, call, planned=True):
        self._call, self._planned = call, planned

    def hosts(self):
        return self._call.hosts(gp.default_device()._capabilities.float64)

    def run(self, arrays):
        take_plans(self._planned)  # for the rest of the test
        with warnings.catch_warnings(action="error", category=gp.HostFallbackWarning):
            return self._call.results(gp, arrays)

    @np.errstate(all="ignore")  # some calls meet NaN and zero divisors on purpose
    def compare(self, results, arrays):
        hosts = self.hosts()
        expected = self._call.results(np, hosts)
        for got, want in zip([*results, *arrays], [*expected, *hosts], strict=True):
            want = np.asarray(want)
            want = want.astype(gp.default_device()._capabilities.fit(want.dtype))
            scale = np.max(np.abs(want), initial=0, where=np.isfinite(want))
            assert_close(got, want, SUM_ERROR, scale)

    def check(self):
        arrays = [gp.asarray(host) for host in self.hosts()]
        self.compare(self.run(arrays), arrays)


def call(function, *inputs):
    return Checked(catalogue.call(function, *inputs))


CATALOGUE = {
    name: Checked(entry, not skeleton.startswith("general"))
    for skeleton, calls in catalogue.BY_SKELETON.items()
    for name, entry in calls.items()
}
