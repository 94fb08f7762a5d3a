"""Runs the models that Jostle perturbs and saves in ONNX Runtime, and compares the answers."""

import sys
import tempfile
from pathlib import Path

import numpy
import onnx
import onnxruntime
from runner import jostle
from torch_models import MNIST_MEAN, MNIST_STD, digits, photos


def run(path, values):
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    return session.run(None, {session.get_inputs()[0].name: values})[0]


def outputs_agree(corpus, saved):
    for folder in sorted((corpus / "outputs/onnx").iterdir()):
        if "int8" in folder.name:
            continue
        flags = [
            "--model",
            corpus / "onnx" / folder.name,
            "--input",
            folder / "input.npy",
            "--preprocess",
            "none",
            "--level",
            0.01,
        ]
        shown = jostle("attack", *flags, "--eps", 0)["adversarial"]["heads"][0]["output"]
        jostle("noise", *flags, "--trials", 1, "--save", saved)
        output = run(saved, numpy.load(folder / "input.npy").astype(numpy.float32)[None]).ravel()
        error = numpy.abs(output - shown).max() / numpy.abs(shown).max()
        print(f"{folder.name:36}output {error:.1e}", flush=True)
        yield error < 1e-4


def accuracies_agree(corpus, saved):
    pictures, classes = photos(corpus / "sets/photos", 200)
    handwritten, numbers = digits(corpus / "sets/mnist", 2000)
    mnist = ["--data", corpus / "sets/mnist", "--limit", 2000, "--mean", MNIST_MEAN, "--std", MNIST_STD]
    normalised = (handwritten - MNIST_MEAN) / MNIST_STD
    hardware = ["--rule", "0.0.weight=quantize:2", "--edit", "4.0.weight[3]=0", "--activation-bits", 2]
    cases = [
        (
            "imagenet_mobilenet_v1_025",
            ["--data", corpus / "sets/photos", "--preprocess", "symmetric", "--level", 0.01],
            2 * pictures - 1,
            classes,
        ),
        ("mnist_convsmall_standard", [*mnist, "--level", 1], normalised, numbers),
        ("mnist_convsmall_standard", [*mnist, "--level", "off", *hardware], normalised, numbers),
    ]
    for name, flags, values, labels in cases:
        report = jostle(
            "noise", "--model", corpus / f"onnx/{name}.onnx", *flags, "--trials", 1, "--save", saved
        )
        shown = report["points"][0]["accuracy"]
        accuracy = (run(saved, values.contiguous().numpy()).argmax(1) == labels.numpy()).mean()
        print(f"{name:36}accuracy {shown} in Jostle, {accuracy} in ONNX Runtime", flush=True)
        yield accuracy == shown


def worst_bits_agree(corpus, saved):
    handwritten, numbers = digits(corpus / "sets/mnist", 2000)
    flags = ["--model", corpus / "onnx/mnist_convsmall_standard.onnx", "--data", corpus / "sets/mnist"]
    report = jostle("bits", *flags, "--limit", 2000, "--preprocess", "mnist", "--until", 0.2, "--save", saved)
    shown = report["flips"][-1]["accuracy"]
    answers = run(saved, ((handwritten - MNIST_MEAN) / MNIST_STD).numpy()).argmax(1)
    accuracy = (answers == numbers.numpy()).mean()
    print(
        f"{len(report['flips'])} worst bits: accuracy {shown} in Jostle, {accuracy} in ONNX Runtime",
        flush=True,
    )
    return accuracy == shown


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        arguments = Path(sys.argv[1]), Path(scratch) / "saved.onnx"
        sys.exit(
            not all([*outputs_agree(*arguments), *accuracies_agree(*arguments), worst_bits_agree(*arguments)])
        )
