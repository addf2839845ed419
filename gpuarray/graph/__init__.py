"""Layouts, storage, nodes, and the choice of what runs when. Private."""
