"""Trains the same networks in Jostle and in PyTorch, and compares how each weight and statistic moves."""

import copy
import sys
import tempfile
from pathlib import Path

import numpy
import onnx
import torch
import torchvision
from common import export, with_lively_weights
from runner import jostle
from torch import nn

SIZE, SAMPLES, STEPS = 64, 12, 3


def smooth_network():
    """Without ReLU's kinks, rounding can't send the two apart."""
    return nn.Sequential(
        nn.Conv2d(3, 10, 3, 2, bias=False),
        nn.BatchNorm2d(10),
        nn.Tanh(),
        nn.Conv2d(10, 10, 3, 2, groups=10, bias=False),
        nn.BatchNorm2d(10, momentum=0.3),
        nn.SiLU(),
        nn.AvgPool2d(5),
        nn.Flatten(),
        nn.Linear(90, 7, bias=False),
        nn.BatchNorm1d(7),
        nn.Linear(7, 5),
    )


def from_torchvision(name):
    model = with_lively_weights(torchvision.models.get_model(name, num_classes=5), SIZE)
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 0.1
        # Their draws would differ.
        if isinstance(layer, nn.Dropout | torchvision.ops.StochasticDepth):
            layer.p = 0
    return model.requires_grad_()


def descend(model, images, labels, optimizer, mu=0.0):
    start = [weight.detach().clone() for weight in model.parameters()]
    for _ in range(STEPS):
        optimizer.zero_grad()
        penalty = sum(
            (weight - old).square().sum() for weight, old in zip(model.parameters(), start, strict=True)
        )
        (nn.functional.cross_entropy(model.train()(images), labels) + mu / 2 * penalty).backward()
        optimizer.step()
    return model.state_dict()


def sgd(rate):
    def train(model, images, labels):
        return descend(
            model, images, labels, torch.optim.SGD(model.parameters(), rate, momentum=0.9, weight_decay=0.01)
        )

    return train, ["train", "--lr", rate, "--momentum", 0.9, "--weight-decay", 0.01]


def adam():
    def train(model, images, labels):
        return descend(model, images, labels, torch.optim.Adam(model.parameters(), 0.01, weight_decay=0.1))

    return train, ["train", "--optimizer", "adam", "--lr", 0.01, "--weight-decay", 0.1]


def fedprox():
    def train(model, images, labels):
        total = {}
        for rows in (slice(0, 5), slice(5, SAMPLES)):
            own = copy.deepcopy(model)
            state = descend(own, images[rows], labels[rows], torch.optim.SGD(own.parameters(), 0.1), mu=2)
            for name, value in state.items():
                total[name] = total.get(name, 0) + value * len(labels[rows]) / SAMPLES
        return total

    return train, [
        "federate",
        "--lr",
        0.1,
        "--rounds",
        1,
        "--partition",
        "column:client",
        "--strategy",
        "fedprox",
        "--set",
        "strategy.mu=2",
    ]


def worst_error(model, train, flags, folder):
    pixels = torch.randint(0, 256, (SAMPLES, 3, SIZE, SIZE), dtype=torch.uint8)
    labels = torch.arange(SAMPLES) % 5
    rows = ["file,label,client"]
    for index, image in enumerate(pixels):
        torchvision.transforms.functional.to_pil_image(image).save(folder / f"{index}.png")
        rows.append(f"{index}.png,{labels[index]},{'a' if index < 5 else 'b'}")
    (folder / "labels.csv").write_text("\n".join(rows))
    path = export(model.eval(), SIZE, folder / "m.onnx", dynamo=False, do_constant_folding=False)
    data = ["--model", path, "--data", folder, "--preprocess", "unit", "--checkpoint", folder / "state"]
    jostle(*flags, *data, "--batch", "full", "--epochs", STEPS, "--save", folder / "trained.onnx")
    ours = {
        each.name: onnx.numpy_helper.to_array(each)
        for each in onnx.load(folder / "trained.onnx").graph.initializer
    }
    before = copy.deepcopy(model.state_dict())
    theirs = train(model.double(), pixels.double() / 255, labels)
    names = [name for name in theirs if not name.endswith("num_batches_tracked")]
    return len(names), max(
        numpy.linalg.norm(ours[name] - theirs[name].numpy()) / (theirs[name] - before[name]).norm().item()
        for name in names
    )


def lively_smooth_network():
    model = smooth_network()
    # The exporter merges tensors that are equal, and training would then tie them.
    for value in model.state_dict().values():
        if value.dim() == 1:
            value += 0.3 * torch.rand_like(value)
    return model


def main():
    cases = [
        ("SGD", lively_smooth_network, sgd(0.1), 1e-3),
        ("Adam", lively_smooth_network, adam(), 1e-3),
        ("FedProx", lively_smooth_network, fedprox(), 1e-3),
    ]
    # As for the gradients: rounding flips a few ReLUs.
    for name in ("resnet18", "mobilenet_v2", "mobilenet_v3_small", "efficientnet_b0"):
        cases.append((name, lambda name=name: from_torchvision(name), sgd(1e-3), 2e-2))
    failures = 0
    for name, make, (train, flags), tolerance in cases:
        torch.manual_seed(0)
        with tempfile.TemporaryDirectory() as folder:
            count, error = worst_error(make(), train, flags, Path(folder))
        failures += not error < tolerance
        print(
            f"{name:20}{count:4} tensors, worst move {error:.1e}{'' if error < tolerance else '  DIFFERS'}",
            flush=True,
        )
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
