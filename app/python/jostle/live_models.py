"""Exports a model that lives in this process, and checks that the engine gives its outputs."""

import copy
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy
from numpy.typing import NDArray

from jostle._engine import InputError
from jostle.arrays import as_array
from jostle.running import run_command

TOLERANCE = 1e-3
"""The share of an output's largest value by which the two may differ. Rounding makes about 1e-6."""


@dataclass(frozen=True)
class Export:
    path: Path
    probes: list[NDArray[Any]]
    """Each is one input of the model, as a batch of one."""
    outputs: list[list[NDArray[Any]]]
    """These are the original's outputs for each probe."""


def _flat_outputs(outputs: Any) -> list[Any]:
    if isinstance(outputs, Mapping):
        outputs = list(outputs.values())
    if isinstance(outputs, list | tuple):
        return [tensor for each in outputs for tensor in _flat_outputs(each)]
    return [] if outputs is None else [outputs]


def _probes(example: NDArray[Any]) -> list[NDArray[Any]]:
    """An export follows one input's path through the model, so it is also tried on another."""
    first = example[:1].astype(numpy.float32)
    other = numpy.random.default_rng(0).uniform(-1, 1, first.shape).astype(numpy.float32)
    return [first / 255 if example.dtype == numpy.uint8 else first, other]


def _export_pytorch(model: Any, example: NDArray[Any] | None, folder: Path) -> Export:
    torch = sys.modules["torch"]
    if example is None:
        raise InputError(
            "A PyTorch model doesn't state its input. Give data as arrays, or example=one_batch."
        )
    # The caller's model keeps its mode, its device and its type.
    model = copy.deepcopy(model).to("cpu", torch.float32).eval()
    probes = _probes(example)
    path = folder / f"{type(model).__name__}.pt2"
    try:
        with torch.no_grad():
            outputs = [_flat_outputs(model(torch.tensor(probe))) for probe in probes]
        torch.export.save(torch.export.export(model, (torch.tensor(probes[0]),)), path)
    except Exception as error:
        raise InputError(
            f"PyTorch can't export the model for an input of shape {probes[0].shape}. If that is not what it "
            f"takes, give example=one_batch. {error}"
        ) from error
    return Export(path, probes, [[as_array(each) for each in answer] for answer in outputs])


def _export_keras(model: Any, example: NDArray[Any] | None, folder: Path) -> Export:
    shape = getattr(model, "input_shape", None)
    if isinstance(shape, tuple) and None not in shape[1:]:
        example = numpy.random.default_rng(1).random((1, *shape[1:]))
    if example is None:
        raise InputError(
            "This Keras model doesn't state its input. Give data as arrays, or example=one_batch."
        )
    probes = _probes(example)
    outputs = [[as_array(each) for each in _flat_outputs(model(probe, training=False))] for probe in probes]
    path = folder / "model.keras"
    model.save(path)
    return Export(path, probes, outputs)


def _is_instance(model: Any, package: str, *names: str) -> bool:
    """Only a package that the caller has imported can have made the model."""
    kind = sys.modules.get(package)
    for name in names:
        kind = getattr(kind, name, None)
    return isinstance(kind, type) and isinstance(model, kind)


def export(model: Any, example: NDArray[Any] | None, folder: Path) -> Export:
    # On PyTorch's backend, a Keras model is a PyTorch module too.
    if _is_instance(model, "keras", "Model") or _is_instance(model, "tf_keras", "Model"):
        return _export_keras(model, example, folder)
    if _is_instance(model, "torch", "nn", "Module"):
        return _export_pytorch(model, example, folder)
    raise InputError(
        f"A model is a path, a name, or a PyTorch or Keras model, and not a {type(model).__name__}."
    )


def _agrees(ours: NDArray[Any], theirs: NDArray[Any]) -> bool:
    if ours.size != theirs.size:
        return False
    return bool(numpy.abs(ours - theirs.ravel()).max() <= TOLERANCE * max(numpy.abs(theirs).max(), 1e-3))


def verify(exported: Export, model_flags: list[str]) -> None:
    """Refuses an export of which any head is none of the original's outputs."""
    probe_path = exported.path.with_name("probe.npy")
    for probe, outputs in zip(exported.probes, exported.outputs, strict=True):
        numpy.save(probe_path, probe)
        words = ["predict", f"--model={exported.path}", f"--input={probe_path}", "--preprocess=none"]
        for head in run_command(words + model_flags, [], progress=False, warns=False)["heads"]:
            ours = numpy.array(head["output"], dtype=float)
            if not any(_agrees(ours, theirs) for theirs in outputs):
                raise InputError(
                    f'The output "{head["name"]}" of the exported model is not the original\'s, so no result '
                    "would be about your model. Does its forward pass draw random numbers, or keep a state?"
                )
