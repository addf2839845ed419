"""Reporting where a block of code spends the device's time, and where the host waits."""

import html
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import NamedTuple

from gpuarray import core
from gpuarray._control import synchronize
from gpuarray.runtime import _recording
from gpuarray.runtime._recording import Record

__all__ = ["profile"]

_HEADER = "line", "kind", "name", "calls", "µs", "GB/s", "source"
_NUMERIC = "calls", "µs", "GB/s"
_TITLES = {"kernel": "kernels", "wait": "waits", "compile": "compiles", "numpy": "NumPy's calls"}


class Row(NamedTuple):
    """All of one kernel's launches, or of one kind of wait, that one line of source caused."""

    file: str
    line: int
    source: str
    kind: str  # "kernel", "wait", "compile", or "numpy" for a call that NumPy answered
    name: str
    calls: int
    seconds: float  # a kernel's on the device, the others' on the host
    nbytes: int  # read and written; 0 where that isn't known


class Profile:
    """It prints as text, and shows as a table in a notebook."""

    def __init__(self) -> None:
        self._records: list[Record] = []

    @property
    def rows(self) -> list[Row]:
        """In the order of their first calls."""
        groups: dict[tuple[str, int, str, str, str], list[Record]] = {}
        for record in self._records:
            groups.setdefault((*record.line, record.kind, record.name), []).append(record)
        return [
            Row(*key, len(group), sum(r.seconds for r in group), sum(r.nbytes for r in group))
            for key, group in groups.items()
        ]

    def __repr__(self) -> str:
        table = [_HEADER, *map(_cells, self.rows)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        formats = [
            f"{'>' if title in _NUMERIC else '<'}{width}"
            for title, width in zip(_HEADER, widths, strict=True)
        ]
        lines = ("  ".join(map(format, cells, formats)).rstrip() for cells in table)
        return "\n".join([self._summary(), *lines])

    def _repr_html_(self) -> str:
        def row(tag: str, cells: tuple[str, ...]) -> str:
            sides = ("right" if title in _NUMERIC else "left" for title in _HEADER)
            parts = (
                f'<{tag} style="text-align: {side}">{html.escape(cell)}</{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )
            return f"<tr>{''.join(parts)}</tr>"

        body = "".join(row("td", _cells(each)) for each in self.rows)
        # The classes stop a notebook from reading dollar signs in the source as mathematics.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><caption>{self._summary()}</caption>'
            f"<thead>{row('th', _HEADER)}</thead><tbody>{body}</tbody></table>"
        )

    def _summary(self) -> str:
        parts = []
        for kind, title in _TITLES.items():
            times = [record.seconds for record in self._records if record.kind == kind]
            parts.append(f"{title}: {len(times)} in {1e3 * sum(times):.3f} ms")
        return ", ".join(parts)


@contextmanager
def profile() -> Iterator[Profile]:
    """Record each kernel, compile, wait and call that NumPy answers, by the line that caused it.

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
    _recording.recordings[id(result)] = result._records
    try:
        yield result
        synchronize()
    except Exception:
        core.memory.start_effects()
        raise
    finally:
        del _recording.recordings[id(result)]


def _cells(row: Row) -> tuple[str, ...]:
    moves = row.kind == "kernel" and row.nbytes and row.seconds
    speed = f"{row.nbytes / row.seconds / 1e9:.1f}" if moves else ""
    place = f"{PurePath(row.file).name}:{row.line}"
    return place, row.kind, row.name, str(row.calls), f"{1e6 * row.seconds:.0f}", speed, row.source
