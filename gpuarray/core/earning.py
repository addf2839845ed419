"""Which small work has earned a kernel of its own. Times are estimates, in nanoseconds."""

from time import monotonic
from typing import Any

import cython

LAUNCH = cython.declare(cython.double, 10_000)  # the time that one takes
# What a structure must have lost in the general kernels: about a compile's time...
PRICE = 60e6
# ...or far less, once it has come a few times, since it will then probably come often.
PRICE_IN_A_LOOP = 2e6
_LOOP_TURNS = 3
# The lower price is suspended while such compiles have taken this long, beyond this share of the
# time that has passed.
_MOST_COMPILE_SECONDS = 3
_COMPILE_SHARE = 1 / 4
_MOST_ACCOUNTS = 4096


@cython.final
@cython.cclass
class Accounts:
    _lost: dict[Any, Any]  # by a structure's hash: how often it came, and what it has lost
    _repaid: cython.double  # the time at which the compiles so far will be within their share

    def __init__(self) -> None:
        self._lost, self._repaid = {}, 0

    @cython.cfunc
    def has_earned(self, structure: tuple[Any, ...], loss: cython.double) -> cython.bint:
        key = hash(structure)
        turns, lost = self._lost.pop(key, (0, 0))
        turns, lost = turns + 1, lost + loss
        if lost >= PRICE_IN_A_LOOP:
            patient = self._repaid - monotonic() < _MOST_COMPILE_SECONDS / _COMPILE_SHARE
            if lost >= PRICE or (turns >= _LOOP_TURNS and patient):
                return True
        self._lost[key] = turns, lost
        if len(self._lost) > _MOST_ACCOUNTS:
            self._lost = dict(list(self._lost.items())[_MOST_ACCOUNTS // 2 :])
        return False

    @cython.cfunc
    def spend(self, start: cython.double) -> None:
        """Small work has been compiled since this time."""
        self._repaid = max(self._repaid, start) + (monotonic() - start) / _COMPILE_SHARE
