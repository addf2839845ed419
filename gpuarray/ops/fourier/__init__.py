"""Discrete Fourier transforms. Private."""
