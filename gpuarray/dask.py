"""Dask clusters with a device for each worker. This module needs the extra `[dask]`.

Device arrays work as Dask's chunks without it.
"""

from gpuarray.interop._dask_cluster import DevicePlugin

__all__ = ["DevicePlugin"]
