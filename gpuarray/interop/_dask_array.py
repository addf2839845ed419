"""Device arrays as the chunks of Dask arrays. Importing this module registers them."""

from operator import attrgetter
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.array.backends import ArrayBackendEntrypoint, array_creation_dispatch
from dask.array.dispatch import percentile_lookup, to_numpy_dispatch
from dask.sizeof import sizeof
from dask.tokenize import normalize_token

import gpuarray
from gpuarray._array import DeviceArray


class Backend(ArrayBackendEntrypoint):
    """What `dask.config.set({"array.backend": "gpuarray"})` selects."""

    @staticmethod
    def to_backend(data: da.Array, **options: Any) -> Any:
        if isinstance(data._meta, DeviceArray):
            return data
        meta = gpuarray.empty((0,) * data.ndim, data.dtype)
        return data.map_blocks(gpuarray.asarray, meta=meta, **options)

    @property
    def RandomState(self) -> Any:
        return gpuarray.random.RandomState

    @property
    def default_bit_generator(self) -> Any:
        return _BitGenerator

    @staticmethod
    def ones(*arguments: Any, **options: Any) -> Any:
        return _create(da.ones, "meta", arguments, options)

    @staticmethod
    def zeros(*arguments: Any, **options: Any) -> Any:
        return _create(da.zeros, "meta", arguments, options)

    @staticmethod
    def empty(*arguments: Any, **options: Any) -> Any:
        return _create(da.empty, "meta", arguments, options)

    @staticmethod
    def full(*arguments: Any, **options: Any) -> Any:
        return _create(da.full, "meta", arguments, options)

    @staticmethod
    def arange(*arguments: Any, **options: Any) -> Any:
        return _create(da.arange, "like", arguments, options)


class _BitGenerator(np.random.PCG64):
    """Dask draws with `random.default_rng` of the package that defines its bit generator."""


def _create(function: Any, model: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Dask's own constructors make chunks of the type of their argument named `model`."""
    if options.get(model) is None:
        options[model] = gpuarray.zeros(0)
    with dask.config.set({"array.backend": "numpy"}):
        return function(*arguments, **options)


def _token(x: DeviceArray) -> object:
    """Arrays can change, so only their values can name them."""
    return "gpuarray", repr(x.device), normalize_token(x.get())


da.register_chunk_type(DeviceArray)
array_creation_dispatch.register_backend("gpuarray", Backend())
normalize_token.register(DeviceArray, _token)
percentile_lookup.register(DeviceArray, percentile_lookup.dispatch(np.ndarray))
to_numpy_dispatch.register(DeviceArray, DeviceArray.get)
sizeof.register(DeviceArray, attrgetter("nbytes"))
