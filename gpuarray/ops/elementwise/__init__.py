"""Element-wise functions. Private."""
