"""Random numbers. Private."""
