"""The one thread that calls the engine, which leaves the caller's free to take Ctrl-C.

Qt, which draws the figures, also wants to be called from one thread for good.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from jostle import _engine

Value = TypeVar("Value")

_thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="jostle")


def submit(work: Callable[[], Value]) -> Future[Value]:
    # An idle team of OpenMP threads, as PyTorch leaves behind, would make the engine's sleep between layers.
    _engine.dismiss_team()
    return _thread.submit(work)
