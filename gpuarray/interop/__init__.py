"""Protocols of other libraries. Private."""
