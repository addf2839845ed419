"""Functions that pandas calls with its data, as in `apply`, and whose results it collects.

pandas would keep a device scalar as an object, and `dropna` would miss its NaN. So from its first
call with host data, such a function gets NumPy's scalars.
"""

import sys
from threading import get_ident
from types import FrameType

from gpuarray import core
from gpuarray.interop._callers import is_in
from gpuarray.interop._float_errors import is_callers_work

threads: set[int] = core.modes.host_scalar_threads  # those that may be inside such a function


def note_host_data() -> None:
    if "pandas" in sys.modules and _is_called_back(sys._getframe()):
        threads.add(get_ident())


def wants_host_scalars() -> bool:
    for thread in [*threads]:
        if not _is_called_back(sys._current_frames().get(thread)):
            threads.discard(thread)
    return get_ident() in threads and is_callers_work()


def _is_called_back(frame: FrameType | None) -> bool:
    while frame is not None and not (is_in("pandas.", frame) and frame.f_code.co_name != "pipe"):
        frame = frame.f_back
    return frame is not None
