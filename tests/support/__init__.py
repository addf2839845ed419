"""What the tests share: comparisons with NumPy, strategies, and counting."""
