"""The public functions by family: they check arguments and build nodes. Private."""
