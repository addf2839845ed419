"""Checks of a driver against NumPy. Private."""
