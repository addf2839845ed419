"""Restore an elevation map from a fifth of its samples, by conjugate gradients.

The restored map is the smoothest one near the samples: it minimises
|mask * (u - data)|^2 + SMOOTHNESS * |laplacian(u)|^2. The solver runs once on the OpenCL device,
with gpuarray's level-1 routines, and once in NumPy.
"""

import argparse
import sys
import time
from types import SimpleNamespace

import numpy as np
from matplotlib import cbook
from matplotlib.figure import Figure
from tqdm import tqdm

import gpuarray as gp

KEPT = 1 / 5
SMOOTHNESS = 0.01
TOLERANCE = 1e-9  # of the residual, relative to the first
MOST_STEPS = 2000
STEPS_PER_CHECK = 20  # each check waits for the device

NUMPY = SimpleNamespace(
    asarray=np.asarray,
    zeros_like=np.zeros_like,
    hadamard=np.multiply,
    dot=np.dot,
    axpy=lambda alpha, x, y: np.add(y, alpha * x, out=y),
    nrm2=np.linalg.norm,
    iamax=lambda x: np.abs(x).argmax(),
)


def add_laplacian(out, u):
    """Add to each element of `out` the differences of `u` from its neighbours on the map."""
    out[1:] += u[1:] - u[:-1]
    out[:-1] += u[:-1] - u[1:]
    out[:, 1:] += u[:, 1:] - u[:, :-1]
    out[:, :-1] += u[:, :-1] - u[:, 1:]
    return out


def restore(xp, samples, known, label, most_steps=MOST_STEPS):
    """Solve with the routines of `xp`. Return the map and the place of its largest residual."""
    mask = xp.asarray(known.ravel().astype(samples.dtype))

    def operator(vector):
        u = vector.reshape(samples.shape)
        curvature = add_laplacian(xp.zeros_like(u), u)
        bending = add_laplacian(xp.zeros_like(u), curvature)
        return xp.hadamard(mask, vector) + SMOOTHNESS * bending.reshape(-1)

    residual = xp.hadamard(mask, xp.asarray(samples.ravel()))
    solution, direction = xp.zeros_like(residual), residual.copy()
    squared, goal = xp.dot(residual, residual), TOLERANCE * float(xp.nrm2(residual))
    with tqdm(desc=f"{label:8}", unit=" steps", disable=label == "") as progress:
        for step in range(most_steps):
            if step % STEPS_PER_CHECK == 0:
                size = float(xp.nrm2(residual))
                progress.set_postfix_str(f"residual {size:.1e}, goal {goal:.1e}", refresh=False)
                if size <= goal:
                    break
            product = operator(direction)
            # On a small map the residual can reach zero between checks.
            curvature = xp.dot(direction, product)
            alpha = squared / (curvature + (curvature == 0))
            xp.axpy(alpha, direction, solution)
            xp.axpy(-alpha, product, residual)
            squared, earlier = xp.dot(residual, residual), squared
            direction = residual + squared / (earlier + (earlier == 0)) * direction
            progress.update()
    worst = np.unravel_index(int(xp.iamax(residual)), samples.shape)
    return np.asarray(solution).reshape(samples.shape), tuple(map(int, worst))


def load_map(path):
    """The map as float64. Elements that aren't finite count as missing samples."""
    if path is None:
        return cbook.get_sample_data("jacksboro_fault_dem.npz")["elevation"].astype(float)
    try:
        with open(path, "rb") as file:
            data = np.lib.format.read_array(file)
    except (OSError, ValueError) as error:
        sys.exit(f"{path} is not a readable .npy file: {error}")
    if data.ndim != 2 or data.dtype.kind not in "biuf":
        sys.exit(f"{path} holds {data.dtype} of shape {data.shape}, not a 2-D array of reals")
    return np.ascontiguousarray(data, float)


def enlarged(heights, factor):
    """Interpolate linearly along both axes."""
    for _ in range(2 if factor > 1 else 0):
        old = np.arange(heights.shape[1])
        new = np.linspace(0, old[-1], factor * len(old))
        heights = np.stack([np.interp(new, old, row) for row in heights], axis=1)
    return heights


def save_picture(path, panels):
    figure = Figure(figsize=(13, 4), layout="constrained")
    low, high = np.nanmin(panels["original"]), np.nanmax(panels["original"])
    for axes, (title, values) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        axes.imshow(values, cmap="terrain", vmin=low, vmax=high, interpolation="nearest")
        axes.set_title(title)
        axes.set_axis_off()
    figure.savefig(path, dpi=120)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("map", nargs="?", help="a 2-D .npy file; by default, Jacksboro Fault")
    parser.add_argument("--enlarge", type=int, default=1, metavar="N", help="N times each side")
    parser.add_argument("--output", default="restored.png", help="the picture to save")
    options = parser.parse_args(arguments)
    if options.enlarge < 1:
        parser.error(f"--enlarge is {options.enlarge}; it must be 1 or more")
    heights = load_map(options.map)
    heights = enlarged(heights, options.enlarge) if heights.size else heights
    heights[~np.isfinite(heights)] = np.nan
    known = (np.random.default_rng(0).random(heights.shape) < KEPT) & ~np.isnan(heights)
    if not known.any():
        sys.exit(f"a map of shape {heights.shape} has too few finite values to sample")

    device = gp.default_device()
    level = heights[known].mean()
    unit = np.abs(heights[known] - level).max() or 1.0
    samples = np.where(known, (heights - level) / unit, 0)
    samples = samples.astype(device.default_dtypes["real floating"])
    print(f"Device: {device}")
    print(f"Map: {heights.shape[0]} x {heights.shape[1]}, {known.sum()} samples, {samples.dtype}")
    start = time.perf_counter()
    restore(gp, samples, known, "", most_steps=3)
    print(f"Kernels built in {time.perf_counter() - start:.1f} s", flush=True)
    maps, times, worst = {}, {}, {}
    for label, xp in ("gpuarray", gp), ("NumPy", NUMPY):
        start = time.perf_counter()
        solution, worst[label] = restore(xp, samples, known, label)
        times[label], maps[label] = time.perf_counter() - start, level + unit * solution

    restored = maps["gpuarray"]
    speed = times["NumPy"] / times["gpuarray"]
    print(f"Time: {times['gpuarray']:.2f} s, NumPy {times['NumPy']:.2f} s, {speed:.1f}x its speed")
    print(f"Largest difference from NumPy's answer: {np.abs(restored - maps['NumPy']).max():.1e}")
    print(f"RMS error against the original: {np.sqrt(np.nanmean((restored - heights) ** 2)):.3g}")
    print(f"Largest residual at row, column {worst['gpuarray']}")
    kept = np.where(known, heights, np.nan)
    save_picture(options.output, {"samples": kept, "restored": restored, "original": heights})
    print(f"Saved {options.output}")


if __name__ == "__main__":
    main()
