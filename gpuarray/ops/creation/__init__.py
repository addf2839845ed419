"""New arrays, copies and transfers. Private."""
