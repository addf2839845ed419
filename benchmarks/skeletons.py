"""Scans, masks, sorts and transfers beside other libraries, and how their times grow with size."""

import argparse

import numpy as np
from harness import cuda_peer, no_wait, print_table, seconds

import gpuarray as gp

WORK = {
    "cumsum": lambda xp, x: xp.cumsum(x, 0),
    "x[x > 0.5]": lambda xp, x: x[x > 0.5],
    "sort": lambda xp, x: xp.sort(x),
}
GROWING = {
    "sort": lambda x, _: gp.sort(x),
    "scan": lambda x, _: gp.cumsum(x, axis=-1),
    "gather": lambda x, index: gp.take_along_axis(x, index, axis=-1),
    "FFT": lambda x, _: gp.fft.fft(x),
}


def libraries():
    """Yield each library's name, module, upload, download, what starts its work, and wait."""
    yield "gpuarray", gp, gp.asarray, gp.asnumpy, gp.evaluate, gp.synchronize
    if cupy := cuda_peer("cupy"):
        yield "CuPy", cupy, cupy.asarray, cupy.asnumpy, id, cupy.cuda.Device().synchronize
    else:
        yield "NumPy", np, np.array, np.array, id, no_wait
    if torch := cuda_peer("torch"):
        transfers = (lambda a: torch.from_numpy(a).cuda()), (lambda x: x.cpu().numpy())
        yield "PyTorch", torch, *transfers, id, torch.cuda.synchronize


def peer_table(n):
    host = np.random.default_rng(0).random(n, np.float32)

    def row(name, xp, upload, download, start, wait):
        x = upload(host)
        times = [seconds(lambda f=f: start(f(xp, x)), wait, 5, 5) for f in WORK.values()]
        times += [seconds(f, wait, 1, 3) for f in (lambda: upload(host), lambda: download(x))]
        return [name, *(f"{1e3 * time:.2f}" for time in times)]

    print(f"{n} float32 elements, milliseconds:\n")
    print_table(["library", *WORK, "upload", "download"], [row(*each) for each in libraries()])


def growth_table(n):
    def times(shape, equal):
        rng = gp.random.default_rng(0)
        x = gp.ones(shape, gp.float32) if equal else rng.random(shape, gp.float32)
        index = rng.integers(0, shape[-1], shape)
        calls = (lambda f=f: gp.evaluate(f(x, index)) for f in GROWING.values())
        gp.synchronize()
        return [seconds(call, gp.synchronize, repeats=3) for call in calls]

    cases = {
        "(n,)": (lambda n: (n,), False),
        "(n,), all equal": (lambda n: (n,), True),
        "(n, 3)": (lambda n: (n, 3), False),
        "(3, n)": (lambda n: (3, n), False),
    }
    rows = []
    for label, (shape, equal) in cases.items():
        pairs = zip(times(shape(n), equal), times(shape(10 * n), equal), strict=True)
        rows.append([label, *(f"{1e3 * small:.2f} / {1e3 * large:.2f}" for small, large in pairs)])
    print(f"float32, milliseconds at n = {n} / at ten times that:\n")
    print_table(["shape", *GROWING], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log2-size", type=int, help="28 on a GPU, else 22")
    device = gp.default_device()
    print(device, "\n")
    peer_table(1 << (parser.parse_args().log2_size or (28 if device.kind == "gpu" else 22)))
    growth_table(10**6 if device.kind == "gpu" else 10**5)


if __name__ == "__main__":
    main()
