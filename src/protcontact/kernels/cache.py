"""Where compiled kernels are kept, and what tells a stale one from a fresh one."""

import hashlib
import os
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

_HERE = Path(__file__).parent
_OWN_IMPORT = re.compile(rb"^from (protcontact[\w.]*) import", re.MULTILINE)


@cache
def fingerprint(module: str) -> str:
    """Hash a module's source with all that it imports from this package, directly or not.

    A kernel holds copies of the helpers and constants that it uses.
    """
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    imported = (fingerprint(name.decode()) for name in _OWN_IMPORT.findall(source))
    return hashlib.sha256(source + "".join(imported).encode()).hexdigest()[:16]


@cache
def cache_folder(requested: str) -> Path:
    """Return the first that can be written of `requested`, the package and the user's cache.

    If none can, the package's folder is still read.
    """
    if requested and (folder := _private_folder(Path(requested).absolute())):
        return folder
    # Whoever can write here can replace the package's bytecode anyway.
    bundled = _HERE / "__pycache__"
    with suppress(OSError):
        bundled.mkdir(exist_ok=True)
    if os.access(bundled, os.W_OK):
        return bundled
    # Unlike Path.home, this survives a user who has no home: the path then stays relative.
    caches = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111
    return (caches.is_absolute() and _private_folder(caches / "protcontact")) or bundled


def _private_folder(parent: Path) -> Path | None:
    """Make a folder for this user and this installation. Loading a kernel runs its code."""
    user = os.geteuid() if os.name == "posix" else 0
    folder = parent / f"kernels-{user}-{hashlib.sha256(bytes(_HERE)).hexdigest()[:16]}"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.lstat()
    except OSError:
        return None
    is_shared = os.name == "posix" and (status.st_uid != user or status.st_mode & 0o022)
    return folder if not is_shared and os.access(folder, os.W_OK) else None
