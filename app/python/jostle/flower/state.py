"""What jostle-flower and its ServerApp, which Flower starts in a process of its own, tell each other."""

import json
import os
from pathlib import Path

from jostle._engine import InputError
from jostle.flower.settings import ServerSettings


def _replace(path: Path, text: str) -> None:
    """Another process never sees a part of the text."""
    part = path.with_suffix(".part")
    part.write_text(text, encoding="utf-8")
    part.replace(path)


class ServerState:
    def __init__(self, settings: ServerSettings) -> None:
        self._settings = settings
        self._nodes = settings.folder / "nodes.json"
        self.progress = settings.folder / "progress.txt"
        self._process = settings.folder / "process.txt"
        self.outcome = settings.folder / "outcome.txt"
        """The ServerApp leaves this empty if all went well, and otherwise says why it stopped."""

    def _key_of(self, site: str) -> str:
        """The third word of an OpenSSH key is only a comment."""
        return " ".join(self._settings.sites[site].read_text(errors="replace").split()[:2])

    def _nodes_by_key(self) -> dict[str, int]:
        return dict(json.loads(self._nodes.read_text())) if self._nodes.exists() else {}

    def require_distinct_keys(self) -> None:
        if len(set(map(self._key_of, self._settings.sites))) < len(self._settings.sites):
            raise InputError("Two sites have the same key, so the server couldn't tell them apart.")

    def nodes(self) -> dict[str, int]:
        """Returns the SuperNode of each site whose key is registered. A site is known by that key alone."""
        known = self._nodes_by_key()
        keys = {site: self._key_of(site) for site in self._settings.sites}
        return {site: known[key] for site, key in keys.items() if key in known}

    def note_node(self, site: str, node: int) -> None:
        _replace(self._nodes, json.dumps(self._nodes_by_key() | {self._key_of(site): node}))

    def begin(self) -> None:
        _replace(self._process, str(os.getpid()))

    def forget_last_run(self) -> None:
        self._process.unlink(missing_ok=True)
        self.outcome.unlink(missing_ok=True)
        self.progress.write_text("")

    def running_process(self) -> int | None:
        """Returns the ServerApp's process, if it has begun and not ended."""
        if self.outcome.exists() or not self._process.exists():
            return None
        return int(self._process.read_text())

    def end(self, cause: str) -> None:
        _replace(self.outcome, cause)

    def log(self, line: str) -> None:
        with self.progress.open("a", encoding="utf-8") as file:
            print(line, file=file)
