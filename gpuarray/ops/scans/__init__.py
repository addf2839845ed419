"""Cumulative functions. Private."""
