"""Compares Jostle's weight gradients with PyTorch's, on torchvision's architectures."""

import sys
import tempfile
from pathlib import Path

import numpy
import onnx
import torch
import torchvision
from common import export, with_lively_weights
from runner import jostle

FAMILIES = [
    "resnet18",
    "mobilenet_v2",
    "mobilenet_v3_small",
    "efficientnet_b0",
    "shufflenet_v2_x0_5",
    "squeezenet1_1",
]


def worst_error(model, folder):
    image = torch.rand(1, 3, 96, 96)
    path = export(model, 96, folder / "m.onnx", dynamo=False, do_constant_folding=False)
    numpy.save(folder / "in.npy", image.numpy())
    # One step of the worst-case noise moves each tensor along its gradient.
    noise = [
        "--noise",
        "worst-case",
        "--set",
        "noise.steps=1",
        "--level",
        1,
        "--tensors",
        "*",
        "--save",
        folder / "moved.onnx",
    ]
    jostle("noise", "--model", path, "--input", folder / "in.npy", "--preprocess", "none", *noise)
    moved = {
        each.name: torch.tensor(onnx.numpy_helper.to_array(each))
        for each in onnx.load(folder / "moved.onnx").graph.initializer
    }

    logits = model.requires_grad_()(image)
    torch.nn.functional.cross_entropy(logits, logits.argmax(1)).backward()
    errors = []
    for name, weight in model.named_parameters():
        if name in moved and weight.norm() > 0 and weight.grad.norm() > 0:
            change = moved[name] - weight.detach()
            errors.append((change / change.norm() - weight.grad / weight.grad.norm()).norm().item())
    return len(errors), numpy.max(errors)


def main():
    failures = 0
    for name in FAMILIES:
        torch.manual_seed(0)
        with tempfile.TemporaryDirectory() as folder:
            count, error = worst_error(
                with_lively_weights(torchvision.models.get_model(name), 96), Path(folder)
            )
        # As for the input gradient: rounding flips a few ReLUs.
        agrees = error < 2e-2
        failures += not agrees
        print(
            f"{name:20}{count:4} tensors, worst direction {error:.1e}{'' if agrees else '  DIFFERS'}",
            flush=True,
        )
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
