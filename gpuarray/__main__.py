"""`python -m gpuarray`: list the devices and check the default one, or say what to install."""

import sys

import gpuarray as gp


def _main() -> int:
    try:
        chosen = gp.default_device()
    except RuntimeError as error:
        print(f"gpuarray: {error}", file=sys.stderr)
        return 1
    print(f"gpuarray {gp.__version__}")
    for index, device in enumerate(gp.devices()):
        facts = device._capabilities
        print(
            f"{'*' if device is chosen else ' '} {index}: {device}\n"
            f"     {facts.compute_units} compute units, {facts.memory_bytes / 2**30:.1f} GiB, "
            f"buffers up to {facts.max_buffer_bytes / 2**30:.1f} GiB, "
            f"{'with' if facts.float64 else 'without'} float64"
        )
    values = [float(n % 7) for n in range(100_003)]
    expected = sum(2 * a * b for a, b in zip(values, reversed(values), strict=True))
    try:
        x = gp.asarray(values, dtype=gp.float32)
        product = gp.hadamard(x, x[::-1], 2)
        gp.evaluate(product)
        found = float(product.sum())
    except RuntimeError as error:
        print(f"gpuarray: the check failed: {error}", file=sys.stderr)
        return 1
    if found != expected:
        print(f"gpuarray: {chosen.name} computed {found} instead of {expected}", file=sys.stderr)
        return 1
    print("The default device (*) works. Set GPUARRAY_DEVICE to choose another.")
    return 0


if __name__ == "__main__":
    sys.exit(_main())
