"""Reporting where a block of code spends its time: in kernels, transfers, waits and NumPy."""

import html
import sys
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import NamedTuple

from gpuarray import core
from gpuarray._control import synchronize
from gpuarray._guard import is_own_upload
from gpuarray.runtime import _recording
from gpuarray.runtime._recording import Record

__all__ = ["profile"]

_HEADER = "line", "kind", "name", "calls", "µs", "bytes", "GB/s", "source"
_NUMERIC = "calls", "µs", "bytes", "GB/s"
_TITLES = {
    "kernel": "kernels",
    "wait": "waits",
    "compile": "compiles",
    "transfer": "transfers",
    "numpy": "NumPy's calls",
}
_COSTLIEST_LINES = 5  # of each kind, in a script's report
_MOST_HINTS = 5
_LEAST_REPEATS = 2  # for a hint
_MOST_CHECKSUMS = 1024  # of uploads, remembered for each line
# Older records are added up and dropped. Their kernels have ended, so that needs no wait.
_MOST_RECORDS = 4096


class Row(NamedTuple):
    """All of one kernel's launches, or of one kind of wait or transfer, that one line caused."""

    file: str
    line: int
    source: str
    kind: str  # "kernel", "wait", "compile", "transfer", or "numpy" for a call that NumPy answered
    name: str  # of a transfer, "to device" or "to host"
    calls: int
    seconds: float  # a kernel's on the device, the others' on the host
    nbytes: int  # read and written, or transferred; 0 where that isn't known


@dataclass(slots=True)
class _Total:
    """A row while it grows."""

    calls: int = 0
    seconds: float = 0
    nbytes: int = 0
    repeats: int = 0  # uploads of data that the line had uploaded before
    repeated_bytes: int = 0
    # The size and checksum of each recent upload, as an ordered set with the latest last.
    uploads: dict[tuple[int, int], None] = field(default_factory=dict)

    def add(self, record: Record) -> None:
        self.seconds += record.seconds
        self.calls += 1
        self.nbytes += record.nbytes
        if record.checksum is None:
            return
        data = record.nbytes, record.checksum
        if data in self.uploads:
            self.repeats += 1
            self.repeated_bytes += record.nbytes
            del self.uploads[data]
        elif len(self.uploads) >= _MOST_CHECKSUMS:
            del self.uploads[next(iter(self.uploads))]
        self.uploads[data] = None


class Profile:
    """What `gp.profile()` has recorded. It prints as text, and shows as a table in a notebook."""

    def __init__(self) -> None:
        self._records: deque[Record] = deque()
        self._totals: dict[tuple[str, int, str, str, str], _Total] = {}
        self._lock = threading.RLock()  # a signal handler may record too

    def append(self, record: Record, /) -> None:
        if record.checksum is not None and is_own_upload():
            record.checksum = None  # no hint, since the caller has no array to upload earlier
        self._records.append(record)
        if len(self._records) > _MOST_RECORDS:
            self._add_up(leave=_MOST_RECORDS)

    @property
    def rows(self) -> list[Row]:
        """In the order of their first calls."""
        return [Row(*key, t.calls, t.seconds, t.nbytes) for key, t in self._all_totals()]

    @property
    def hints(self) -> list[str]:
        """A sentence for each line that uploads the same data again and again, the worst first."""
        totals = sorted(self._all_totals(), key=lambda item: -item[1].repeated_bytes)
        return [
            f"{_place(file, line)} uploaded the same host data again {total.repeats:,} times "
            f"({total.repeated_bytes:,} bytes). Make it a device array once, with asarray, "
            f"before the loop: {source}"
            for (file, line, source, _, _), total in totals
            if total.repeats >= _LEAST_REPEATS
        ]

    def _all_totals(self) -> list[tuple[tuple[str, int, str, str, str], _Total]]:
        self._add_up(leave=0)
        return list(self._totals.items())

    def _add_up(self, leave: int) -> None:
        with self._lock:
            while len(self._records) > leave:
                record = self._records.popleft()
                key = *record.line, record.kind, record.name
                self._totals.setdefault(key, _Total()).add(record)

    def __repr__(self) -> str:
        return self._text(self.rows)

    def _text(self, rows: Sequence[Row]) -> str:
        table = [_HEADER, *map(_cells, rows)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        formats = [
            f"{'>' if title in _NUMERIC else '<'}{width}"
            for title, width in zip(_HEADER, widths, strict=True)
        ]
        lines = ("  ".join(map(format, cells, formats)).rstrip() for cells in table)
        hints = (f"hint: {hint}" for hint in self.hints[:_MOST_HINTS])
        return "\n".join([self._summary(), *lines, *hints])

    def _repr_html_(self) -> str:
        def row(tag: str, cells: tuple[str, ...]) -> str:
            sides = ("right" if title in _NUMERIC else "left" for title in _HEADER)
            parts = (
                f'<{tag} style="text-align: {side}">{html.escape(cell)}</{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )
            return f"<tr>{''.join(parts)}</tr>"

        body = "".join(row("td", _cells(each)) for each in self.rows)
        hints = "".join(
            f'<tr><td colspan="{len(_HEADER)}" style="text-align: left">'
            f"hint: {html.escape(hint)}</td></tr>"
            for hint in self.hints[:_MOST_HINTS]
        )
        # The classes stop a notebook from reading dollar signs in the source as mathematics.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><caption>{self._summary()}</caption>'
            f"<thead>{row('th', _HEADER)}</thead><tbody>{body}{hints}</tbody></table>"
        )

    def _summary(self) -> str:
        parts, rows = [], self.rows
        for kind, title in _TITLES.items():
            calls = sum(row.calls for row in rows if row.kind == kind)
            seconds = sum(row.seconds for row in rows if row.kind == kind)
            parts.append(f"{title}: {calls} in {1e3 * seconds:.3f} ms")
        return ", ".join(parts)


@contextmanager
def profile() -> Iterator[Profile]:
    """Record each kernel, compile, wait, transfer and call that NumPy answers, by source line.

    It sees every thread. A kernel belongs to the line of its last write or reduction, or else to
    the line that needs its result. The block starts and ends with `gp.synchronize()`.

    >>> x = gp.asarray([1, 2], gp.float32)
    >>> with gp.profile() as p:
    ...     total = float((2 * x).sum())
    >>> [row.name for row in p.rows if row.kind == "kernel"]
    ['general_common']
    """
    synchronize()
    result = Profile()
    _recording.recordings[id(result)] = result
    try:
        yield result
        synchronize()
    except Exception:
        core.memory.start_effects()
        raise
    finally:
        _recording.recordings.pop(id(result), None)  # a forked child has none


def costliest_lines(whole: Profile) -> str:
    """A report with one row for each of the lines that cost the most, kind by kind.

    Waits are left out, since their time is that of the kernels.
    """
    groups: dict[tuple[str, int, str], list[Row]] = {}
    for row in sorted(whole.rows, key=lambda row: -row.seconds):
        groups.setdefault((row.file, row.line, row.kind), []).append(row)
    lines = sorted(map(_merged, groups.values()), key=lambda row: -row.seconds)
    shown = []
    for kind in "kernel", "compile", "transfer", "numpy":
        shown += [row for row in lines if row.kind == kind][:_COSTLIEST_LINES]
    return whole._text(shown)


def _merged(rows: list[Row]) -> Row:
    first, *others = rows
    more = others[0].name if len(others) == 1 else f"{len(others)} more"
    return first._replace(
        name=f"{first.name}, {more}" if others else first.name,
        calls=sum(row.calls for row in rows),
        seconds=sum(row.seconds for row in rows),
        nbytes=sum(row.nbytes for row in rows),
    )


def _place(file: str, line: int) -> str:
    """A notebook's cell is named as in tracebacks, `In[3]`, and not by its temporary file."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    cell = shell and shell.compile.format_code_name(file)
    return f"{cell[1] if cell else PurePath(file).name}:{line}"


def _cells(row: Row) -> tuple[str, ...]:
    moves = row.kind == "kernel" and row.nbytes and row.seconds
    speed = f"{row.nbytes / row.seconds / 1e9:.1f}" if moves else ""
    numbers = str(row.calls), f"{1e6 * row.seconds:.0f}", f"{row.nbytes:,}" if row.nbytes else ""
    return _place(row.file, row.line), row.kind, row.name, *numbers, speed, row.source
