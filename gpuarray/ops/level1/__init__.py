"""BLAS level 1, Hadamard products and packed bytes. Private."""
