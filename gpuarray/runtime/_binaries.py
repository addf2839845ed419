"""Compiled programs on disk, for drivers that keep none themselves.

pyopencl's cache doesn't serve: it hands a damaged binary to the driver, and waits on stale locks.
"""

import os
import tempfile
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import platformdirs
import pyopencl as cl

_DIGEST_BYTES = sha256().digest_size


def path_for(device: cl.Device, options: list[str], source: str) -> Path:
    forced = os.environ.get("PYOPENCL_BUILD_OPTIONS")
    compiler = device.platform.version, device.name, device.driver_version, device.extensions
    key = sha256(repr((compiler, options, forced, source)).encode())
    return platformdirs.user_cache_path("gpuarray") / key.hexdigest()


def read(path: Path) -> bytes | None:
    """The binary that `write` put at `path`, if it is there and whole."""
    with suppress(OSError):
        content = path.read_bytes()
        binary = content[_DIGEST_BYTES:]
        if content[:_DIGEST_BYTES] == _digest(path, binary):
            return binary
    return None


def write(path: Path, binary: bytes) -> None:
    """Other processes see all of the file or none. A folder that can't be written is no error."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_bytes(_digest(path, binary) + binary)
            draft.replace(path)


def _digest(path: Path, binary: bytes) -> bytes:
    return sha256(path.name.encode() + binary).digest()
