"""Runs Jostle, and compares a model's outputs and input gradient with another library's. Needs only NumPy."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures/models"


def jostle(*arguments, program="bin/jostle-cli"):
    command = [ROOT / "build" / program, *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


def differences(model, sample, outputs, gradient):
    """`gradient` is that of the first output's cross-entropy against its own answer.

    `model` is a path, or a list of the path and the flags that it needs.
    """
    model = model if isinstance(model, list) else [model]
    with tempfile.TemporaryDirectory() as scratch:
        source, result = Path(scratch) / "in.npy", Path(scratch) / "out.npy"
        numpy.save(source, sample)
        # An unbounded L2 step of FGSM is the gradient's direction.
        flags = ["--preprocess", "none", "--norm", "l2", "--eps", 100]
        report = jostle("attack", "--model", *model, "--input", source, "--out", result, *flags)
        direction = (numpy.load(result).ravel() - sample.ravel()) / 100
    pairs = zip(report["clean"]["heads"], outputs, strict=True)
    output_error = max(
        abs(head["output"] - wanted.ravel()).max() / abs(wanted).max() for head, wanted in pairs
    )
    gradient = gradient.astype(numpy.float64).ravel()
    return output_error, numpy.linalg.norm(direction - gradient / numpy.linalg.norm(gradient))


def check_cases(description, cases):
    """Each case writes a model into a folder, and returns its path, a sample, the outputs and the gradient.

    It may add the two tolerances. Those whose names start with "small-" are kept as the C++ tests' fixtures.
    """
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", help="only the cases with one of these in their names")
    parser.add_argument("--fixtures", action="store_true", help="write the small cases to tests/fixtures")
    options = parser.parse_args()
    failures = 0
    for name, case in cases.items():
        if options.parts and not any(part in name for part in options.parts):
            continue
        with tempfile.TemporaryDirectory() as folder:
            model, sample, outputs, gradient, *tolerances = case(Path(folder))
            # Rounding flips a few ReLUs and pooling winners, which moves the gradient but not the output.
            tolerances = tolerances or [1e-4, 2e-2]
            try:
                errors = differences(model, sample, outputs, gradient)
                agrees = all(error < most for error, most in zip(errors, tolerances, strict=True))
                verdict = f"output {errors[0]:.1e}  gradient {errors[1]:.1e}{'' if agrees else '  DIFFERS'}"
            except RuntimeError as refusal:
                agrees, verdict = False, f"REFUSED  {str(refusal).strip()}"
            if options.fixtures and name.startswith("small-"):
                target = FIXTURES / name.removeprefix("small-")
                shutil.rmtree(target, ignore_errors=True)
                shutil.copytree(folder, target)
                named = {f"output{index}": output for index, output in enumerate(outputs)}
                numpy.savez(
                    target / "expected.npz", input=sample, gradient=gradient, tolerances=tolerances, **named
                )
        failures += not agrees
        print(f"{name:44}{verdict}", flush=True)
    sys.exit(failures > 0)
