"""A driver's threads and connections don't survive `fork`, and a call to it would then hang."""

from typing import NoReturn


class Refusal:
    """Takes the place of each lock in the child."""

    def __enter__(self) -> NoReturn:
        raise RuntimeError(
            "this process was forked after gpuarray had used OpenCL, which doesn't survive a "
            'fork; start processes with "spawn", as in multiprocessing.get_context("spawn")'
        )

    def __exit__(self, *exception: object) -> None:
        """Never reached, but `with` looks for it first."""
