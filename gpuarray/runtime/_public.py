"""What this package adds to the namespace."""

from gpuarray.runtime._device import Device, default_device, devices

__all__ = ["Device", "default_device", "devices"]
