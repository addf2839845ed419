"""Differences, integrals, interpolation and convolution. Private."""
