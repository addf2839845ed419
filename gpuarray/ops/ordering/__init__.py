"""Sorting, searching, sets and quantiles. Private."""
