"""Runs the server or a site of a federation across real machines."""

import argparse
import importlib.util
import signal
import sys
from pathlib import Path

from jostle._engine import InputError
from jostle.flower.settings import ServerSettings, SiteSettings
from jostle.running import Failure


def _run(role: str, path: Path) -> None:
    if importlib.util.find_spec("flwr") is None:
        raise Failure(
            'Flower is not installed. Install Jostle with its extra, as in pip install ".[flower]".'
        )
    from jostle.flower import launching

    if role == "site":
        launching.run_site(SiteSettings.read(path))
    launching.run_server(ServerSettings.read(path))


def main() -> int:
    parser = argparse.ArgumentParser(prog="jostle-flower", description=__doc__)
    parser.add_argument("role", choices=["server", "site"])
    parser.add_argument("file", type=Path, help="its configuration, in TOML")
    options = parser.parse_args()
    # A service manager's request to stop then ends Flower's programs too, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _run(options.role, options.file)
    except (InputError, Failure) as error:
        print(f"jostle-flower: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print(
            "jostle-flower: Interrupted. The same command goes on from the last finished round.",
            file=sys.stderr,
        )
        return 130
    return 0
