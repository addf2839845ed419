"""Expressions to OpenCL C, and launch geometry. Nothing here needs a device. Private."""
