"""The public functions by family: they check arguments and call the primitives. Private."""
