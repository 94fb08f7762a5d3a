"""Runs one command of jostle-cli in this process."""

import sys
import time
import warnings
from concurrent.futures import Future, wait
from enum import IntEnum

from jostle import _engine, engine_thread
from jostle.flags import decoded, encoded
from jostle.result import Result
from jostle.scratch import Scratch


class Failure(RuntimeError):
    """A command failed though its input was good. `result` has whatever it had finished."""

    def __init__(self, message: str, result: Result | None = None) -> None:
        super().__init__(message)
        self.result = result


class ResultWarning(UserWarning):
    """A doubt about a result. It is also among the result's "warnings"."""


class _Status(IntEnum):
    FAILED = 1
    BAD_INPUT = 2


def _wait_with_progress(command: _engine.Command, running: Future[tuple[int, bytes]], shows: bool) -> None:
    quiet_until = time.monotonic() + 1
    shown = ""
    try:
        while not wait([running], timeout=0.1).done:
            text = decoded(command.progress())
            if shows and text != shown and time.monotonic() > quiet_until:
                print("\r" + text.ljust(len(shown)), end="", file=sys.stderr, flush=True)
                shown = text
    finally:
        if shown:
            print("\r" + " " * len(shown) + "\r", end="", file=sys.stderr, flush=True)


def run_command(words: list[str], files: list[Scratch], progress: bool, warns: bool = True) -> Result:
    """`files` are the temporary folders that the words name, which the result keeps alive."""
    command = _engine.Command(encoded(words))
    running = engine_thread.submit(command.run)
    try:
        _wait_with_progress(command, running, progress)
    except BaseException:
        command.stop()
        wait([running])
        raise
    status, message = running.result()
    result = Result(command, files) if command.has_result() else None
    if status == _Status.BAD_INPUT:
        raise _engine.InputError(decoded(message))
    if status == _Status.FAILED or result is None:
        raise Failure(decoded(message), result)
    for warning in result["warnings"] if warns else []:
        # The levels above this one are the study's method and its caller.
        warnings.warn(warning["message"], ResultWarning, stacklevel=3)
    return result
