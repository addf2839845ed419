"""The runtime's side of profiles and guards, and the user's line that causes an event."""

import linecache
import os
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from types import FrameType
from typing import Any, Protocol, TypeAlias

import pyopencl as cl
from numpy.typing import NDArray

from gpuarray.runtime._origins import is_library

Line: TypeAlias = tuple[str, int, str]  # file, number and text


@dataclass(slots=True)
class Record:
    kind: str
    name: str
    line: Line
    nbytes: int = 0
    event: cl.Event | None = None  # of a kernel
    host_seconds: float = 0
    checksum: int | None = None  # of an uploaded array

    @property
    def seconds(self) -> float:
        if self.event is None:
            return self.host_seconds
        self.event.wait()
        return 1e-9 * (self.event.profile.end - self.event.profile.start)


class Recording(Protocol):
    def append(self, record: Record, /) -> None: ...


recordings: dict[int, Recording] = {}  # of the open profiles, by their ids
if hasattr(os, "register_at_fork"):  # a child can't ask the driver about its parent's kernels
    os.register_at_fork(after_in_child=recordings.clear)


class Guard(Protocol):
    """It is told of what is about to happen, and may raise."""

    def upload(self, host: NDArray[Any]) -> None: ...
    def download(self, host: NDArray[Any]) -> None: ...
    def fallback(self, name: str, reason: str | None) -> None: ...


# Set by `device_only`.
active_guard: ContextVar[Guard | None] = ContextVar("active_guard", default=None)


def add(record: Record) -> None:
    for recording in list(recordings.values()):
        recording.append(record)


def add_upload(host: NDArray[Any], seconds: float) -> None:
    checksum = zlib.crc32(host.data) if host.size > 1 else None
    add(Record("transfer", "to device", users_line(), host.nbytes, None, seconds, checksum))


@contextmanager
def timed(kind: str, name: str, nbytes: int = 0) -> Iterator[None]:
    """Record the host's time in the block, if a profile is open."""
    start = time.perf_counter()
    yield
    if recordings:
        seconds = time.perf_counter() - start
        add(Record(kind, name, users_line(), nbytes, None, seconds))


def users_line() -> Line:
    """The innermost running line of the user's, or else the one that called this package."""
    frame: FrameType = sys._getframe()
    while frame.f_back and _package(frame) in ("gpuarray", "contextlib", "numpy"):
        frame = frame.f_back
    outer: FrameType | None = frame
    while outer and not _is_users(outer):
        outer = outer.f_back
    frame = outer or frame
    file, number = frame.f_code.co_filename, frame.f_lineno
    return file, number, linecache.getline(file, number, frame.f_globals).strip()


def _is_users(frame: FrameType) -> bool:
    """An installed module counts too, if it has imported gpuarray."""
    if _package(frame) == "gpuarray":
        return False
    if not is_library(frame.f_code.co_filename):
        return True
    return id(sys.modules.get("gpuarray")) in map(id, list(frame.f_globals.values()))


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
