"""Files from before torch 1.6, like the authors' checkpoints, which `weights_only` cannot load.

Such a file is five pickles (a magic number, a version, a platform, the content and the keys of its
storages), then each storage: an eight-byte count and that many numbers.
"""

import io
import pickletools
import zipfile
from itertools import pairwise
from typing import Any

SIGNATURE = b"\x80\x02\x8a\x0a"
_KINDS = {1: "Bool Byte Char", 2: "BFloat16 Half Short", 4: "Float Int", 8: "Double Long"}
_WIDTHS = {f"torch {kind}Storage": n for n, kinds in _KINDS.items() for kind in kinds.split()}


def as_archive(data: bytes) -> io.BytesIO:
    """Return the same content in today's zip format. Pickles are only scanned, never run."""
    file = io.BytesIO(data)
    *_, content, keys = (list(pickletools.genops(file)) for _ in range(5))
    pickled, widths = _without_views(content, data)
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as records:
        records.writestr("archive/version", "3")
        records.writestr("archive/data.pkl", pickled)
        for key in (argument for _, argument, _ in keys if isinstance(argument, str)):
            size = int.from_bytes(file.read(8), "little") * widths[key]
            if size > len(data) - file.tell():
                raise EOFError("a storage is cut short")
            records.writestr(f"archive/data/{key}", file.read(size))
    archive.seek(0)
    return archive


def _without_views(steps: list[Any], data: bytes) -> tuple[bytes, dict[str, int]]:
    """Return the pickle without each storage's last field, a None, and the storages' widths."""
    kept = [data[start:end] for start, end in pairwise(start for *_, start in steps)]
    memo: dict[int, object] = {}
    texts: list[str] = []
    widths, top, last_none = {}, None, 0
    for place, (opcode, argument, _) in enumerate(steps):
        if opcode.name.endswith("PUT"):
            memo[argument] = top
            continue
        top = memo[argument] if opcode.name.endswith("GET") else argument
        if isinstance(top, str):
            texts.append(top)
        elif opcode.name == "NONE":
            last_none = place
        elif opcode.name == "BINPERSID":
            kind, key, _device = texts[-3:]
            widths[key], kept[last_none] = _WIDTHS[kind], b""
    return b"".join(kept) + b".", widths
