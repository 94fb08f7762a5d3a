"""A real SuperLink and real SuperNodes on loopback, with the keys that the manual has its reader make."""

import http.client
import json
import re
import signal
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import jostle
import pytest
from conftest import ROOT

PROGRAM = Path(sys.executable).with_name("jostle-flower")


class Federation:
    def __init__(self, folder, cleanup):
        self.folder, self.cleanup = folder, cleanup
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.manual = (ROOT / "docs/sites.md").read_text()
        self.follow_manual("openssl")

    def follow_manual(self, program, name="north"):
        command = re.search(rf"^{program} (.*\\\n)*.*", self.manual, re.MULTILINE)[0].replace("north", name)
        subprocess.run(command, shell=True, check=True, cwd=self.folder, capture_output=True)

    def write_site(self, name, samples):
        self.follow_manual("ssh-keygen", name)
        text = f'server = "127.0.0.1:{self.port}"\nauthority = "server.pem"\nkey = "{name}"\n'
        (self.folder / f"{name}.toml").write_text(f"{text}[samples]\n{samples}")

    def write_server(self, sites, training):
        (self.folder / "server.toml").write_text(
            f'address = "127.0.0.1:{self.port}"\ncertificate = "server.pem"\nkey = "server.key"\n'
            'experiment = "run.jostle"\n[sites]\n'
            + "".join(f'{site} = "{site}.pub"\n' for site in sites)
            + f"[training]\n{training}"
        )

    def start(self, role, name):
        output = subprocess.PIPE if role == "server" else (self.folder / f"{name}.log").open("w")
        command = [PROGRAM, role, self.folder / f"{name}.toml"]
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, text=True)
        self.cleanup.callback(process.wait)
        self.cleanup.callback(process.terminate)
        return process

    def status_of(self, path, source):
        context = ssl.create_default_context(cafile=self.folder / "server.pem")
        link = http.client.HTTPSConnection(
            "127.0.0.1", self.port, context=context, source_address=(source, 0)
        )
        link.request("GET", path)
        return link.getresponse().status

    def result(self):
        return json.loads((self.folder / "run.jostle").read_text())["parts"][0]["result"]


@pytest.fixture
def federation(tmp_path):
    folder = tmp_path / "a folder"
    folder.mkdir()
    with ExitStack() as cleanup:
        yield Federation(folder, cleanup)


def read_until(server, part):
    lines = ""
    for line in server.stdout:
        lines += line
        if part in line:
            return lines
    pytest.fail(f'The server ended without saying "{part}":\n{lines}')


def share_out(source, target, client):
    header, *rows = (source / "labels.csv").read_text().splitlines()
    rows = [row for row in rows if row.endswith("," + client)]
    target.mkdir(parents=True)
    (target / "labels.csv").write_text("\n".join([header, *rows]))
    for name in (row.split(",")[0] for row in rows):
        (target / name).write_bytes((source / name).read_bytes())


def test_three_sites_reproduce_keras_through_a_restart_and_a_drop_out(federation, corpus):
    faces = corpus / "two-heads"
    expected = json.loads((faces / "fedavg.json").read_text())["rounds"]
    for site in "abc":
        for part in ("train", "test"):
            share_out(faces / part, federation.folder / f"faces-{site}" / part, site)
        federation.write_site(site, f'data = "faces-{site}"\n')
    recipe = 'preprocess = "unit"\nlr = 0.1\nepochs = 2\nbatch = "full"\nrounds = 6'
    federation.write_server("abc", f'model = "{faces}/faces.keras"\n{recipe}')

    server = federation.start("server", "server")
    read_until(server, "Listening")
    sites = {site: federation.start("site", site) for site in "abc"}
    federation.write_site("stranger", 'data = "faces-a"\n')
    stranger = federation.start("site", "stranger")
    # A second address of this machine stands for another machine.
    assert federation.status_of("/v1/control/anything", "127.0.0.1") != 403
    assert federation.status_of("/v1/control/anything", "127.0.0.2") == 403
    assert federation.status_of("/v1/fleet/anything", "127.0.0.2") != 403

    read_until(server, "Round 2 of 6")
    assert len(federation.result()["stages"]) >= 3
    assert stranger.wait(120) != 0
    server.send_signal(signal.SIGINT)
    assert server.wait(120) == 130
    server = federation.start("server", "server")
    assert "Resumed after round" in read_until(server, "Round 5 of 6")
    sites["b"].terminate()
    (federation.folder / "faces-c/train/labels.csv").write_text("file,eye_output,mouth_output\n")
    said = read_until(server, "Wrote")
    assert server.wait(120) == 0
    assert "the site b is left out" in said
    assert re.search("the site c is left out .* no rows", said)

    result = federation.result()
    for stage, wanted in zip(result["stages"][:6], expected, strict=True):
        for name, head in zip(result["heads"], stage["heads"], strict=True):
            assert head["values"]["loss"] == pytest.approx(wanted["heads"][name]["loss"], abs=2e-4)
            assert head["values"]["accuracy"] == pytest.approx(wanted["heads"][name]["accuracy"], abs=1e-4)
    trained = jostle.open(federation.folder / "run.onnx", data=federation.folder / "faces-a/test").evaluate()
    last = result["stages"][6]["heads"][1]["values"]
    assert trained["heads"]["mouth_output"]["loss"] == pytest.approx(last["loss"], abs=1e-5)


@pytest.mark.parametrize(
    ("role", "old", "new", "cause"),
    [
        ("server", "rounds = 1", "ruonds = 1", 'no setting "ruonds"'),
        ("server", "rounds = 1", "dp-noise = 1", "--clip"),
        ("server", "north.pub", "south.pub", "south.pub, which is not there"),
        ("server", "[sites]", 'timeout = "long"\n[sites]', "whole number"),
        ("server", '"127.0.0.1:', '"https://127.0.0.1:', "HOST:PORT"),
        ("site", "[samples]", "[samples]\nlr = 1", 'no setting "lr"'),
        ("site", '"sample:fashion"', '""', "the value is empty"),
        ("site", "[samples]", "", "lacks the section [samples]"),
        ("site", 'key = "north"', "key = north", "should be TOML"),
    ],
)
def test_a_bad_configuration_is_named_at_once(federation, role, old, new, cause):
    federation.write_site("north", 'data = "sample:fashion"\n')
    federation.write_server(["north"], 'model = "sample:fashion"\nrounds = 1')
    path = federation.folder / ("server.toml" if role == "server" else "north.toml")
    path.write_text(path.read_text().replace(old, new), encoding="utf-8-sig", newline="\r\n")
    done = subprocess.run([PROGRAM, role, path], capture_output=True, text=True, timeout=120)
    assert done.returncode == 2
    assert cause in done.stderr
