"""Factorisations of stacks of matrices, and what needs them."""
