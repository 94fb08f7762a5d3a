"""Starts Flower's programs for a server or for a site."""

import json
import os
import signal
import socket
import subprocess
import sys
import sysconfig
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, NoReturn

from jostle import _engine
from jostle.flower.server import open_server
from jostle.flower.settings import ServerSettings, SiteSettings, spelled_address
from jostle.flower.state import ServerState
from jostle.running import Failure
from jostle.scratch import Scratch

_APP = """\
[project]
name = "jostle-federation"
version = "1.0.0"

[tool.flwr.app]
publisher = "jostle"

[tool.flwr.app.components]
serverapp = "apps:server"
clientapp = "apps:site"

[tool.flwr.app.config]
config = {config}
"""

_APP_MODULE = """\
import jostle.flower.server
import jostle.flower.site

server = jostle.flower.server.app
site = jostle.flower.site.app
"""


def _quoted(text: object) -> str:
    """JSON's texts are TOML's too."""
    return json.dumps(str(text), ensure_ascii=False)


def _environment() -> dict[str, str]:
    quiet = {"FLWR_TELEMETRY_ENABLED": "0", "FLWR_DISABLE_UPDATE_CHECK": "1"}
    # Flower's programs start each other by name.
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ.get("PATH", "")
    return {"FLWR_SUPEREXEC_TASK_POLL_INTERVAL": "0.25", **os.environ, **quiet, "PATH": path}


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def run_site(settings: SiteSettings) -> NoReturn:
    """Becomes the site's SuperNode, which serves until it is stopped."""
    # Making the site refuses a setting that it doesn't have.
    _engine.Site(settings.flags, "")
    command = [
        "flower-supernode",
        f"--superlink={spelled_address(*settings.server)}",
        f"--root-certificates={settings.authority}",
        f"--auth-supernode-private-key={settings.key}",
        f"--node-config=config={_quoted(settings.path)}",
        f"--port={_free_port()}",
    ]
    os.execvpe(command[0], command, _environment())


class _Launcher:
    def __init__(self, settings: ServerSettings, log: IO[bytes]) -> None:
        self._settings = settings
        self._state = ServerState(settings)
        self._log = log
        self._has_run_app = False
        self._environment = _environment() | {"FLWR_HOME": str(settings.folder)}
        self._children: list[subprocess.Popen[bytes]] = []
        host, port = settings.address
        self._own_address = ({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port)

    def _start(self, *command: object) -> subprocess.Popen[bytes]:
        words = list(map(str, command))
        child = subprocess.Popen(words, stdout=self._log, stderr=subprocess.STDOUT, env=self._environment)
        self._children.append(child)
        return child

    def _fail(self, what: str) -> NoReturn:
        raise Failure(f"{what} Flower's log is {self._log.name}.")

    def _is_listening(self) -> bool:
        try:
            socket.create_connection(self._own_address, timeout=1).close()
        except OSError:
            return False
        return True

    def start_link(self) -> subprocess.Popen[bytes]:
        settings = self._settings
        if self._is_listening():
            raise _engine.InputError(f"Another program listens on {spelled_address(*settings.address)}.")
        link = self._start(
            *(sys.executable, "-m", "jostle.flower.link"),
            *("--host", settings.address[0], "--port", settings.address[1]),
            *("--ssl-certfile", settings.certificate, "--ssl-keyfile", settings.key),
            *("--ssl-ca-certfile", settings.authority),
            *("--database", settings.folder / "state.db"),
            *("--enable-supernode-auth", "--disable-runtime-dependency-installation"),
        )
        while not self._is_listening():
            if link.poll() is not None:
                self._fail("The SuperLink didn't start.")
            time.sleep(0.1)
        (settings.folder / "config.toml").write_text(
            f'[superlink]\ndefault = "own"\n\n[superlink.own]\n'
            f"address = {_quoted(spelled_address(*self._own_address))}\n"
            f"root-certificates = {_quoted(settings.authority)}\n",
            encoding="utf-8",
        )
        return link

    def register_sites(self) -> None:
        for site in self._settings.sites.keys() - self._state.nodes().keys():
            command = ["flwr", "supernode", "register", str(self._settings.sites[site]), "--format", "json"]
            done = subprocess.run(command, capture_output=True, text=True, env=self._environment)
            answer = json.loads(done.stdout) if done.stdout.startswith("{") else {}
            if "node-id" not in answer:
                cause = answer.get("error-message", done.stdout + done.stderr).strip()
                raise _engine.InputError(f"Can't register the key of the site {site}. {cause}")
            self._state.note_node(site, int(answer["node-id"]))

    def run_app(self, link: subprocess.Popen[bytes], folder: Path) -> None:
        (folder / "pyproject.toml").write_text(
            _APP.format(config=_quoted(self._settings.path)), encoding="utf-8"
        )
        (folder / "apps.py").write_text(_APP_MODULE)
        self._state.forget_last_run()
        self._has_run_app = True
        run = self._start("flwr", "run", folder, "--stream")
        with self._state.progress.open(encoding="utf-8", errors="replace") as progress:
            while run.poll() is None and link.poll() is None and not self._state.outcome.exists():
                print(progress.read(), end="", flush=True)
                time.sleep(0.2)
            print(progress.read(), end="", flush=True)
        if not self._state.outcome.exists():
            self._fail("The run broke off. Start the server again to go on.")
        if cause := self._state.outcome.read_text(encoding="utf-8"):
            raise _engine.InputError(cause)

    def stop(self) -> None:
        # The ServerApp outlives the SuperLink, and would keep a restarted server from the checkpoint. Each of
        # its files is replaced whole, so killing it loses only the round in progress.
        if self._has_run_app and (process := self._state.running_process()) is not None:
            with suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)
        for child in reversed(self._children):
            child.send_signal(signal.SIGTERM)
            try:
                child.wait(timeout=10)
            except subprocess.TimeoutExpired:
                child.kill()


def run_server(settings: ServerSettings) -> None:
    """Runs a SuperLink with the ServerApp on it, until the last round is finished."""
    folder = Scratch()
    # Opening the server refuses what is wrong with its settings, before any site waits for it.
    open_server(settings, folder)
    ServerState(settings).require_distinct_keys()
    settings.folder.mkdir(exist_ok=True)
    app_folder = folder.path / "jostle-federation"
    app_folder.mkdir()
    with (settings.folder / "flower.log").open("ab") as log:
        launcher = _Launcher(settings, log)
        try:
            link = launcher.start_link()
            launcher.register_sites()
            print(f"Listening on {spelled_address(*settings.address)}.", flush=True)
            launcher.run_app(link, app_folder)
        finally:
            launcher.stop()
    print(f"Wrote {settings.experiment} and {settings.experiment.with_suffix('.onnx')}.")
