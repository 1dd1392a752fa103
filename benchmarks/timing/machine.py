"""This machine's limits: the speed of float32 matrix products, and of memory."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from timing import clock

_SIDE = 3072
_BYTES_A_THREAD = 1 << 28


def flops() -> float:
    left, right, product = np.ones((3, _SIDE, _SIDE), np.float32)
    return 2 * _SIDE**3 / clock.best_time(lambda: np.matmul(left, right, out=product))


def bandwidth() -> float:
    """Return the bytes read and written a second, by all threads together."""
    threads = int(os.environ["OMP_NUM_THREADS"])
    parts = np.ones((threads, _BYTES_A_THREAD // 4), np.float32)
    with ThreadPoolExecutor(threads) as pool:
        return 2 * parts.nbytes / clock.best_time(lambda: list(pool.map(np.negative, parts, parts)))


if __name__ == "__main__":
    clock.report({"bandwidth": bandwidth(), "flops": flops()})
