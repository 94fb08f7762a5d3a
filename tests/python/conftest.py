import json
import os
import signal
import subprocess
from pathlib import Path

import jostle
import pytest

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = Path(jostle.__file__).parent

# A shell starts a background job with Ctrl-C ignored, and the programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "FLWR_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))


@pytest.fixture
def corpus():
    if not os.environ.get("JOSTLE_CORPUS"):
        pytest.skip("Set JOSTLE_CORPUS to the folder of public models and reference values.")
    return Path(os.environ["JOSTLE_CORPUS"])


def command_line(*words):
    done = subprocess.run(
        [PACKAGE / "bin/jostle-cli", *map(str, words), "--json"], capture_output=True, text=True
    )
    return json.loads(done.stdout) if done.stdout else done.stderr
