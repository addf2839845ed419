"""Products and linear algebra. Private."""
