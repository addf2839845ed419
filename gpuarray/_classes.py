"""The layers below make arrays of the public classes, which they can't import."""

from gpuarray import _scalars, core
from gpuarray._array import DeviceArray
from gpuarray._vector import DeviceVector
from gpuarray.interop import _rule
from gpuarray.ops._compute import plain_form


def register() -> None:
    core.array.register(DeviceArray, DeviceVector, _scalars.CLASSES, plain_form)
    _rule.register_classes([DeviceArray, DeviceVector, *_scalars.CLASSES.values()])
