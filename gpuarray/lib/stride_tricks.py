"""Views with overlapping windows, or with strides of your choice."""

from gpuarray.ops.shaping._strides import as_strided, sliding_window_view

__all__ = ["as_strided", "sliding_window_view"]
