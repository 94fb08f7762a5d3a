import gzip
import inspect
import os
import signal
import subprocess
import threading

import jostle
import nbclient
import nbformat
import numpy
import pytest
from conftest import PACKAGE, ROOT, command_line

SAMPLES = PACKAGE / "share/jostle/samples"
ENDLESS = {"attack": "pgd", "norm": "l1", "steps": 20000, "eps": [0, 0.001]}


@pytest.fixture(scope="module")
def fashion():
    pixels = gzip.decompress((SAMPLES / "fashion-images-idx3-ubyte.gz").read_bytes())[16:]
    labels = gzip.decompress((SAMPLES / "fashion-labels-idx1-ubyte.gz").read_bytes())[8:]
    return numpy.frombuffer(pixels, numpy.uint8).reshape(-1, 28, 28)[:60], numpy.frombuffer(
        labels, numpy.uint8
    )[:60]


def test_a_result_is_the_command_lines():
    result = jostle.open(limit=50).curve(attack="pgd", eps=[0, "8/255", 0.1], set={"attack.steps": 3})
    flags = ["--limit", 50, "--attack", "pgd", "--eps", "0,8/255,0.1", "--set", "attack.steps=3"]
    assert result.json | {"seconds": 0} == command_line("curve", *flags) | {"seconds": 0}
    accuracies = [point["accuracy"] for point in result["points"]]
    assert result.arrays["points.accuracy"].tolist() == accuracies
    assert result.to_pandas()["accuracy"].tolist() == pytest.approx(accuracies)
    assert "PGD" in repr(result)


def test_every_command_is_a_method_with_its_flags():
    listed = subprocess.run([PACKAGE / "bin/jostle-cli"], capture_output=True, text=True).stderr
    commands = listed.split("Name a command: ")[1].split(".")[0].split(", ")
    assert len(commands) > 15
    for command in set(commands) - {"run"}:
        assert "seed" in inspect.signature(getattr(jostle.Study, command.replace("-", "_"))).parameters
    assert inspect.signature(jostle.Study.federate).parameters["reinitialize"].annotation is bool
    assert "differential privacy" in jostle.Study.federate.__doc__


@pytest.mark.parametrize(
    "shaped",
    [
        lambda x: x,
        lambda x: x[:, None] / 255,
        lambda x: (x[..., None] / 255).astype("float32"),
        numpy.asfortranarray,
    ],
)
def test_arrays_give_the_files_result(fashion, shaped):
    x, y = fashion
    eps = numpy.array([0, 0.02], numpy.float32)
    own = jostle.open(data=(shaped(x), y)).curve(eps=eps)
    assert own["points"] == jostle.open(limit=60).curve(eps=[0, 0.02])["points"]


def test_labels_by_head_and_test_arrays(fashion):
    x, y = fashion
    two = jostle.open("sample:fashion-two-heads", limit=60)
    first, second = (head["name"] for head in two.inspect()["heads"])
    is_top = numpy.isin(y, [0, 2, 4, 6])
    own = jostle.open("sample:fashion-two-heads", data=(x, {second: is_top.astype(int), first: y}))
    assert own.evaluate()["heads"] == two.evaluate()["heads"]
    trained = jostle.open(data=(x[:40], y[:40])).train(test_data=(x[40:], y[40:]), epochs=1)
    assert (trained["samples"], trained["test_samples"]) == (40, 20)


def test_a_studys_labels_stay_with_its_own_samples(fashion):
    x, y = fashion
    study = jostle.open("sample:fashion-two-heads", data=(x, {"garment": y}))
    backwards = (x[::-1], y[::-1])
    accuracy = study.curve(eps=[0])["points"][0]["accuracy"]
    assert study.curve(data=backwards, eps=[0])["points"][0]["accuracy"] == accuracy
    runs = study.compare("sample:fashion", data=backwards, eps=[0])["runs"]
    assert runs[0]["points"][0]["accuracy"] == accuracy


def test_an_attack_has_its_images(fashion):
    result = jostle.open(data=fashion).attack(index=3, eps=0.1)
    assert result.arrays["original"][..., 0] == pytest.approx(fashion[0][3] / 255)
    assert abs(result.arrays["adversarial"] - result.arrays["original"]).max() == pytest.approx(0.1)


def test_compared_models_keep_their_own_settings():
    wrong = jostle.open("sample:fashion", preprocess="bytes", limit=40)
    runs = wrong.compare("sample:fashion-robust", eps=[0])["runs"]
    alone = [
        study.evaluate()["accuracy"] for study in (wrong, jostle.open("sample:fashion-robust", limit=40))
    ]
    assert [run["points"][0]["accuracy"] for run in runs] == alone


def test_bad_input_raises_the_command_lines_message(fashion):
    with pytest.raises(jostle.InputError) as refusal:
        jostle.open().curve(eps=[8])
    assert command_line("curve", "--eps", 8) == f"jostle-cli: {refusal.value}\n"
    for cause, call in [
        ("nothing.onnx", lambda: jostle.open("nothing.onnx")),
        ("--epsilon", lambda: jostle.open().curve(epsilon=0.1)),
        ("True or False", lambda: jostle.open().train(reinitialize="no")),
        ("empty", lambda: jostle.open().curve(eps=[])),
        ("59", lambda: jostle.open(data=(fashion[0], fashion[1][1:]))),
        ("not a dict", lambda: jostle.open({})),
        ("generator", lambda: jostle.open(data=(each for each in fashion[0]))),
    ]:
        with pytest.raises(jostle.InputError, match=cause):
            call()


def test_doubts_and_failures_reach_the_caller(fashion):
    with pytest.warns(jostle.ResultWarning, match="no test data") as caught:
        jostle.open(data=fashion).train(epochs=1)
    assert caught[0].filename == __file__
    with pytest.raises(jostle.Failure, match="diverged") as failure:
        jostle.open(limit=200).federate(clients=2, lr=1e6, weight_decay=1000)
    assert failure.value.result["diverged"]
    assert not jostle.open(limit=40).check(require=["clean>=0.1", "fgsm@0.3>=0.9"])["passed"]


def test_a_long_call_shows_progress_leaves_python_free_and_stops_at_ctrl_c(capsys):
    def interrupt_once_it_shows_progress():
        while "% done" not in capsys.readouterr().err:
            if ended.wait(0.1):
                return
        os.kill(os.getpid(), signal.SIGINT)

    ended = threading.Event()
    study = jostle.open()
    threading.Thread(target=interrupt_once_it_shows_progress).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            study.curve(**ENDLESS)
    finally:
        ended.set()
    assert study.evaluate(limit=10)["samples"] == 10


def test_a_saved_result_holds_its_arrays_and_is_reproduced(fashion, tmp_path):
    study = jostle.open(data=fashion)
    for name, result in [("curve", study.curve(eps=[0, 0.1])), ("layers", study.layers(level=0.3, trials=1))]:
        result.save(f"{name}.jostle")
        result.save_figure(f"{name}.svg")
    del study, result
    for name in ("curve", "layers"):
        assert jostle.run(f"{name}.jostle")["parts"][0]["reproduced"]
        assert "<svg" in (tmp_path / f"{name}.svg").read_text()


def test_show_starts_the_window_on_the_result(monkeypatch):
    result = jostle.open(limit=10).curve(eps=[0, 0.1])
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(jostle.InputError, match="no display"):
        result.show()
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    window = result.show()
    try:
        assert jostle.run(window.args[1])["parts"][0]["points"] == result["points"]
        assert window.poll() is None
    finally:
        window.kill()


@pytest.mark.parametrize("job", ["attack", "weights", "federation"])
def test_the_example_notebooks_run(job):
    notebook = nbformat.read(ROOT / f"docs/examples/{job}.ipynb", as_version=4)
    nbclient.execute(notebook)
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in data for data in shown) >= 2
