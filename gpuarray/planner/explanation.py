"""A schedule as text."""

from gpuarray.planner.launches import Schedule


def describe(schedule: Schedule, device: str) -> str:
    calls = [call for call in schedule.calls if call.launch.fused]
    if not calls:
        return "0 kernels: the values are in memory, or their work is already queued"
    read, written = map(sum, zip(*(call.moved for call in calls), strict=True))
    plural = "" if len(calls) == 1 else "s"
    lines = [f"{len(calls)} kernel{plural} on {device}: {_moves(read, written)}"]
    for number, call in enumerate(calls, 1):
        title = f"kernel {number}, {call.launch.name}, over shape {call.shape}"
        lines += "", f"{title}: {_moves(*call.moved)}", "", call.source
    return "\n".join(lines)


def _moves(read: int, written: int) -> str:
    return f"reads {read} bytes, writes {written} bytes"
