"""The float32 level-1 calls of other libraries. Each peer gives its calls by name, and a wait.

Results stay on the device, as gpuarray's do. Hadamard is out = 0.5*x*y + 0.25*out.
"""

import ctypes
import ctypes.util

import numpy as np
from harness import cuda_peer, no_wait

import gpuarray as gp


def numpy_calls(x, y, out, xp=np):
    return {
        "axpy": lambda: xp.add(y, 1e-3 * x, out=y),
        "hadamard": lambda: xp.add(0.5 * x * y, 0.25 * out, out=out),
        "dot": lambda: x @ y,
        "nrm2": lambda: xp.linalg.norm(x),
        "iamax": lambda: abs(x).argmax(),
    }


def clblast_calls(path, hosts):
    library, queue = ctypes.CDLL(path), gp.default_device().queue
    arrays = [gp.asarray(host) for host in (*hosts, np.zeros(4, np.float32))]
    size, real = ctypes.c_size_t, ctypes.c_float

    def call(name, *arguments):
        handle = ctypes.byref(ctypes.c_void_p(queue.int_ptr))
        status = getattr(library, f"CLBlast{name}")(size(len(arrays[0])), *arguments, handle, None)
        if status:
            raise RuntimeError(f"CLBlast{name} returned {status}")

    x, y, out, result = ((ctypes.c_void_p(a.buffer.int_ptr), size(0), size(1)) for a in arrays)
    return {
        "axpy": lambda: call("Saxpy", real(1e-3), *x, *y),
        "hadamard": lambda: call("Shad", real(0.5), *x, *y, real(0.25), *out),
        "dot": lambda: call("Sdot", *result[:2], *x, *y),
        "nrm2": lambda: call("Snrm2", *result[:2], *x),
        "iamax": lambda: call("iSamax", *result[:2], *x),
    }


def cublas_calls(cupy, x, y):
    from cupy import cublas

    number, position = cupy.zeros((), "f4"), cupy.zeros((), "i4")
    return {
        "axpy": lambda: cublas.axpy(1e-3, x, y),
        "dot": lambda: cublas.dot(x, y, out=number),
        "nrm2": lambda: cublas.nrm2(x, out=number),
        "iamax": lambda: cublas.iamax(x, out=position),
    }


def torch_calls(torch, x, y, out):
    return {
        "axpy": lambda: y.add_(x, alpha=1e-3),
        "hadamard": lambda: out.mul_(0.25).addcmul_(x, y, value=0.5),
        "dot": lambda: x @ y,
        "nrm2": lambda: torch.linalg.vector_norm(x),
        "iamax": lambda: x.abs().argmax(),
    }


def peers(hosts, clblast_path):
    """Yield the name, the calls and the wait of each peer that is present."""
    yield "NumPy", numpy_calls(*hosts), no_wait
    if path := clblast_path or ctypes.util.find_library("clblast"):
        yield "CLBlast", clblast_calls(path, hosts), gp.default_device().queue.finish
    if cupy := cuda_peer("cupy"):
        arrays, wait = [cupy.asarray(host) for host in hosts], cupy.cuda.Device().synchronize
        yield "cuBLAS", cublas_calls(cupy, *arrays[:2]), wait
        yield "CuPy", numpy_calls(*arrays, xp=cupy), wait
    if torch := cuda_peer("torch"):
        arrays = [torch.from_numpy(host).cuda() for host in hosts]
        yield "PyTorch", torch_calls(torch, *arrays), torch.cuda.synchronize
