"""Stream two vectors from a .npy file through a device whose memory is too small for them.

Dask reads the memory-mapped file in chunks. One pass writes the Hadamard product to another file,
and finds the dot product and both norms. Needs the extra [dask].
"""

import argparse
import tempfile
from pathlib import Path

import dask
import dask.array as da
import numpy as np
from dask.diagnostics import ProgressBar

import gpuarray as gp

THREADS = 2  # one reads the file while the other uses the device
CHUNKS_PER_LIMIT = 32  # each thread holds a few, and so does the pending work


def write_sample(path, nbytes):
    length = nbytes // 8
    data = np.lib.format.open_memmap(path, "w+", np.float32, (2, length))
    da.store(da.random.default_rng(0).random((2, length), np.float32), data)


def working_dtype(parser, data):
    """Floats, since products of narrow types would overflow, and ones that the device has."""
    try:
        return gp.empty(0, gp.result_type(data.dtype, gp.float32)).dtype
    except TypeError as error:
        parser.error(str(error))


def stream(data, dtype, output, limit):
    """Write the product of the two rows to `output`, and return their dot product and norms."""
    length = max(1, limit // CHUNKS_PER_LIMIT // dtype.itemsize)
    rows = da.from_array(data, chunks=(1, length), name=False).astype(dtype)
    x, y = rows.to_backend("gpuarray")
    product = da.map_blocks(gp.hadamard, x, y)
    target = np.lib.format.open_memmap(output, "w+", dtype, product.shape)
    written = da.store(product.to_backend("numpy"), target, compute=False)
    results = x @ y, da.linalg.norm(x), da.linalg.norm(y)
    with ProgressBar():
        return dask.compute(*results, written, num_workers=THREADS)[:3]


def open_vectors(parser, path):
    try:
        data = np.lib.format.open_memmap(path, "r")
    except (OSError, ValueError) as error:
        parser.error(f"can't read {path} as a .npy file: {error}")
    if data.ndim != 2 or len(data) != 2 or not data.size or data.dtype.kind not in "biufc":
        parser.error(f"{path} must hold numbers of shape (2, n), not {data.dtype} of {data.shape}")
    return data


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, help="shape (2, n); by default, random data")
    parser.add_argument("--limit", type=float, default=64, help="device memory to use, in MiB")
    parser.add_argument("--output", type=Path, help="a new .npy file in which to keep the product")
    options = parser.parse_args(arguments)
    if not 1 <= options.limit < np.inf:
        parser.error(f"--limit must be at least 1 MiB, not {options.limit}")
    if options.output and options.output.exists():
        parser.error(f"{options.output} exists; name a new file")
    limit = int(options.limit * 2**20)
    with tempfile.TemporaryDirectory() as scratch:
        path = options.file or Path(scratch, "sample.npy")
        if not options.file:
            write_sample(path, 4 * limit)
        data = open_vectors(parser, path)
        dtype, output = working_dtype(parser, data), options.output or Path(scratch, "product.npy")
        print(f"Device: {gp.default_device().name}")
        print(f"Data: {data.nbytes / 2**20:.0f} MiB, with a limit of {options.limit:.0f} MiB")
        gp.memory_limit(limit)
        dot, x_norm, y_norm = stream(data, dtype, output, limit)
    print(f"Dot product: {dot:.7g}\nNorm of x: {x_norm:.7g}\nNorm of y: {y_norm:.7g}")
    print(f"Most device memory in use: {gp.stats().peak_bytes / 2**20:.1f} MiB")


if __name__ == "__main__":
    main()
