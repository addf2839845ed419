"""Indexing, gathers and scatters. Private."""
