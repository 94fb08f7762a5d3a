import shutil
import tempfile
import weakref
from pathlib import Path


class Scratch:
    """A temporary folder that lasts as long as anything refers to it."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="jostle-"))
        weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)
