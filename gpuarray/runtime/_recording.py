"""What happens on the devices while a profile is open, and the user's line that caused it."""

import linecache
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType
from typing import TypeAlias

import pyopencl as cl

Line: TypeAlias = tuple[str, int, str]  # file, number and text


@dataclass(slots=True)
class Record:
    kind: str
    name: str
    line: Line
    nbytes: int = 0
    event: cl.Event | None = None  # of a kernel
    host_seconds: float = 0

    @property
    def seconds(self) -> float:
        if self.event is None:
            return self.host_seconds
        self.event.wait()
        return 1e-9 * (self.event.profile.end - self.event.profile.start)


recordings: dict[int, list[Record]] = {}  # of the open profiles, by their ids


def add(
    kind: str, name: str, nbytes: int = 0, event: cl.Event | None = None, line: Line | None = None
) -> Record:
    record = Record(kind, name, line or users_line(), nbytes, event)
    for records in list(recordings.values()):
        records.append(record)
    return record


@contextmanager
def timed(kind: str, name: str, nbytes: int = 0) -> Iterator[None]:
    """Record the host's time in the block, if a profile is open."""
    start = time.perf_counter()
    yield
    if recordings:
        seconds = time.perf_counter() - start
        add(kind, name, nbytes).host_seconds = seconds


def users_line() -> Line:
    frame: FrameType = sys._getframe()
    while frame.f_back and _package(frame) in ("gpuarray", "contextlib", "numpy"):
        frame = frame.f_back
    file, number = frame.f_code.co_filename, frame.f_lineno
    return file, number, linecache.getline(file, number, frame.f_globals).strip()


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
