"""Devices, memory, programs and counters: the layer that calls pyopencl. Private."""
