"""A batch's HDF5 file, which survives a crash and serves several processes at once.

Every access takes a lock and opens the file anew, and every change is a transaction.
"""

import json
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

import h5py
import numpy as np
from filelock import FileLock

from protcontact.errors import InputError
from protcontact.files import FilePath
from protcontact.formats import hdf5
from protcontact.formats.batch_entries import Entry, read_entry, write_entry
from protcontact.formats.transaction import changing, recover

_KIND = "result store"
_VERSION = 1
_RESULTS, _FAILURES = "results", "failures"


class Origin(NamedTuple):
    """What a result was predicted from: the sequence, and a checksum of the whole input."""

    sequence: str
    fingerprint: str


class Record(NamedTuple):
    """A target's result or error message, which replaces whatever the file has under its name."""

    name: str
    fingerprint: str
    outcome: Entry | str


class BatchFile:
    """The settings, results and failures at one path. Threads may share it."""

    def __init__(self, path: FilePath) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"a store must be a path, not {type(path).__name__}")
        self.path = Path(path).resolve()
        self._waiting: list[Record] = []
        self._writer, self._turn = threading.Lock(), threading.Lock()

    def create(self, settings: Mapping[str, Any]) -> None:
        """Make an empty store, unless something is there already."""
        if self.path.exists() and not self.path.is_file():
            raise InputError(f"{self.path} is no file; name the store such as results.h5")
        if not self.path.parent.is_dir():
            raise InputError(f"cannot write {self.path}: its folder does not exist")
        with self._lock():
            if not self.path.exists() or not self.path.stat().st_size:
                with hdf5.creating(self.path, _KIND, _VERSION) as file:
                    file.attrs["settings"] = np.bytes_(json.dumps(settings))
                    # Without an order, HDF5 would rewrite all the names for each new one.
                    file.create_group(_RESULTS, track_order=True)
                    file.create_group(_FAILURES, track_order=True)

    def settings(self) -> dict[str, Any]:
        """Return what `create` was given."""
        with self._reading() as file:
            return dict(json.loads(file.attrs["settings"]))

    def names(self) -> list[str]:
        """Return the names that have a result, sorted."""
        with self._reading() as file:
            return sorted(map(_name, file[_RESULTS]))

    def failures(self) -> dict[str, str]:
        """Return each error message by name, sorted."""
        with self._reading() as file:
            messages = {_name(key): text[()].decode() for key, text in file[_FAILURES].items()}
        return dict(sorted(messages.items()))

    def origin(self, name: str) -> Origin | None:
        """Return what a result came from, if there is one."""
        with self._reading() as file:
            if (key := _key(name)) not in file[_RESULTS]:
                return None
            facts = file[_RESULTS][key].attrs
            return Origin(facts["sequence"].decode(), facts["fingerprint"].decode())

    def entry(self, name: str) -> Entry | None:
        """Return a result, if there is one."""
        with self._reading() as file:
            key = _key(name)
            return read_entry(file[_RESULTS][key]) if key in file[_RESULTS] else None

    def add(self, record: Record) -> None:
        """Write a record to the disk, along with those that other threads have waiting.

        Call it off the main thread: HDF5 calls back into Python, where Ctrl-C must not strike.
        """
        self._waiting.append(record)
        with self._writer:
            if not (records := [self._waiting.pop(0) for _ in range(len(self._waiting))]):
                return
            with (
                self._lock(),
                changing(self.path) as draft,
                hdf5.explaining(str(self.path), _KIND),
                h5py.File(draft, "r+", libver=hdf5.LAYOUT) as file,
            ):
                for each in records:
                    _write(each, file[_RESULTS], file[_FAILURES])

    @contextmanager
    def _reading(self) -> Iterator[h5py.File]:
        self.path.open("rb").close()  # so that a wrong path gets no lock file
        with self._lock() if os.access(self.path.parent, os.W_OK) else nullcontext():
            recover(self.path)
            with hdf5.reading(self.path, _KIND, _VERSION) as file:
                yield file

    @contextmanager
    def _lock(self) -> Iterator[None]:
        # Not on the file itself, where any viewer of HDF5 would hold up the run.
        # filelock opens it for writing, even for another user who only reads the store.
        lock = FileLock(self.path.with_name(f".{self.path.name}.lock"), mode=0o666)
        with self._turn, lock.acquire(poll_interval=0.002):
            yield


def _write(record: Record, results: h5py.Group, failures: h5py.Group) -> None:
    key, fingerprint = _key(record.name), np.bytes_(record.fingerprint)
    if key in results:
        # Another run has done this target meanwhile.
        if not fingerprint or results[key].attrs["fingerprint"] == fingerprint:
            return
        del results[key]
    if key in failures:
        del failures[key]
    if isinstance(record.outcome, str):
        failures[key] = np.bytes_(record.outcome.encode(errors="replace"))
    else:
        group = results.create_group(key)
        group.attrs["fingerprint"] = fingerprint
        write_entry(group, record.outcome)


def _key(name: str) -> str:
    """Escape the slash, and the lone dot, which mean something to HDF5."""
    return "%2E" if name == "." else quote(name, safe=" |:+#=,()", errors="surrogatepass")


def _name(key: str) -> str:
    return unquote(key, errors="surrogatepass")
