import json
import os
import subprocess
import threading
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy
from numpy.typing import NDArray

from jostle import _engine, engine_thread
from jostle.flags import decoded
from jostle.scratch import Scratch

if TYPE_CHECKING:
    import pandas

WINDOW = Path(_engine.__file__).parent / "bin" / "jostle"
_ABOUT_THE_RUN = ("settings", "assumptions", "warnings")


def _columns(name: str, value: Any) -> dict[str, Any]:
    """Turns lists of records into records of lists, under keys such as "points.accuracy"."""
    if isinstance(value, dict):
        return {
            key: column
            for inner, each in value.items()
            for key, column in _columns(f"{name}.{inner}", each).items()
        }
    if isinstance(value, list) and any(isinstance(each, dict) for each in value):
        records = [_columns(name, each) for each in value]
        keys = dict.fromkeys(key for record in records for key in record)
        return {key: [record.get(key) for record in records] for key in keys}
    return {name: value}


def _as_array(column: list[Any]) -> NDArray[Any] | None:
    """Returns None for a column whose rows differ in length. A missing number becomes NaN."""
    try:
        array = numpy.array(column)
        return array.astype(float) if array.dtype == object else array
    except (TypeError, ValueError):
        return None


def _as_numbers(cells: list[str]) -> list[Any]:
    """A column stays text unless each cell is spelled as the engine spells numbers, so "007" is a name."""
    try:
        numbers = [json.loads(cell) if cell else None for cell in cells]
    except ValueError:
        return cells
    return numbers if all(each is None or type(each) in (int, float) for each in numbers) else cells


class Result(Mapping[str, Any]):
    """What a command found. As a mapping, it is what the command prints with --json."""

    def __init__(self, command: _engine.Command, files: list[Scratch]) -> None:
        self._command = command
        self._files = files
        self.json: dict[str, Any] = json.loads(command.json())

    def __getitem__(self, key: str) -> Any:
        return self.json[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.json)

    def __len__(self) -> int:
        return len(self.json)

    def __repr__(self) -> str:
        return decoded(self._command.text()).rstrip()

    @cached_property
    def arrays(self) -> dict[str, NDArray[Any]]:
        """The lists of the JSON by their keys, such as "points.accuracy".

        An attack adds "original" and "adversarial", as height × width × channels.
        """
        arrays = {}
        for key, value in self.json.items():
            columns = {} if key in _ABOUT_THE_RUN else _columns(key, value)
            for name, column in columns.items():
                if isinstance(column, list) and (array := _as_array(column)) is not None:
                    arrays[name] = array
        for name, (shape, floats) in self._command.images().items():
            arrays[name] = numpy.frombuffer(floats, numpy.float32).reshape(shape).copy()
        return arrays

    @property
    def table(self) -> dict[str, list[Any]]:
        """The columns that --csv writes, by name."""
        header, *rows = json.loads(self._command.table()) or [[]]
        return {name: _as_numbers([row[place] for row in rows]) for place, name in enumerate(header)}

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.table)

    def save_figure(self, path: str | os.PathLike[str]) -> None:
        """Writes the figure as PNG, SVG or PDF."""
        if not self._draw(path):
            raise _engine.InputError("This result has no figure.")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes an experiment file. Arrays and a live model go inside it."""
        folders = [str(each.path) for each in self._files]
        engine_thread.submit(lambda: self._command.save(os.fspath(path), folders)).result()

    def show(self) -> subprocess.Popen[bytes]:
        """Opens the result in Jostle's window, and returns that program without waiting for it."""
        if not any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")):
            raise _engine.InputError(
                "There is no display to open a window on. Use save(), and open that file."
            )
        folder = Scratch()
        path = self.json["settings"].get("experiment", folder.path / "result.jostle")
        if "experiment" not in self.json["settings"]:
            self.save(path)
        window = subprocess.Popen([WINDOW, path])

        def keep_files() -> None:
            window.wait()
            del kept[:]

        kept = [folder]
        # Python waits for this thread at its end, so a script's window keeps its files too.
        threading.Thread(target=keep_files).start()
        return window

    def _draw(self, path: str | os.PathLike[str]) -> bool:
        return engine_thread.submit(lambda: self._command.save_figure(os.fspath(path))).result()

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """A notebook shows the figure, or else the text."""
        folder = Scratch()
        path = folder.path / "figure.png"
        if not self._draw(path):
            return {"text/plain": repr(self)}, {}
        picture = path.read_bytes()
        # Figures have two pixels for each of a screen's, and a PNG states its width at this place.
        width = int.from_bytes(picture[16:20]) // 2
        return {"text/plain": repr(self), "image/png": picture}, {"image/png": {"width": width}}
