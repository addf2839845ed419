"""A reentrant lock that a KeyboardInterrupt never leaves held."""

import sys
from _thread import RLock
from typing import Any

_Base: Any = RLock  # its stub forbids subclasses, and lacks _is_owned


class _Guarded(_Base):  # type: ignore[misc]
    """Python 3.14 handles signals after a C `__enter__` returns and before its block begins."""

    __slots__ = ()

    def __enter__(self) -> None:
        try:
            self.acquire()
        except BaseException:
            if self._is_owned():  # an owner never waits, so this call has acquired it
                self.release()
            raise


def new_lock() -> RLock:
    return _Guarded() if sys.version_info >= (3, 14) else RLock()
