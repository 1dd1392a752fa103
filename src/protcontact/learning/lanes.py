"""Many predictions, two at a time and in order.

Each runs on as many threads as it would alone, because rounding depends on their number. The
second one fills the cores while the first reads, waits or does a serial step.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context

import torch
from tqdm.auto import tqdm

from protcontact.learning.sharing import memory_for

_AHEAD = 4


def lane_count(device: torch.device) -> int:
    """Return how many predictions run at once: one on a GPU or under a limit of one thread."""
    return min(2, torch.get_num_threads()) if device.type == "cpu" else 1


def in_order[Target, Result](
    predict: Callable[[Target], Result],
    targets: Iterable[Target],
    *,
    bytes_for: Callable[[Target], int],
    device: torch.device,
    total: int | None,
    progress: bool,
    overlap: bool = True,
) -> Iterator[Result]:
    """Yield `predict` of each target, taking only a few targets ahead, on the caller's thread.

    An error comes after the results that precede it. Targets whose `bytes_for` do not fit in
    memory together take turns, as all do without `overlap`.
    """

    def admitted(target: Target) -> Result:
        with memory_for(bytes_for(target)):
            return predict(target)

    lanes = lane_count(device) if overlap else 1
    results = map(admitted, targets) if lanes == 1 else _overlapped(admitted, targets, lanes)
    yield from tqdm(results, total=total, unit="target", delay=2, disable=not progress)


def _overlapped[Target, Result](
    predict: Callable[[Target], Result], targets: Iterable[Target], lanes: int
) -> Iterator[Result]:
    pool = ThreadPoolExecutor(lanes, "protcontact")

    def started() -> Iterator[Future[Result]]:
        try:
            for target in targets:
                yield pool.submit(copy_context().run, predict, target)
        except Exception as error:
            failed: Future[Result] = Future()
            failed.set_exception(error)
            yield failed

    waiting: deque[Future[Result]] = deque()
    try:
        for future in started():
            waiting.append(future)
            while waiting and (len(waiting) == _AHEAD or waiting[0].done()):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
