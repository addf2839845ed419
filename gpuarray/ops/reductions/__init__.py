"""Reductions and statistics. Private."""
