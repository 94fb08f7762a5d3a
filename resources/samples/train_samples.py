"""Trains the two bundled Fashion-MNIST models and cuts the bundled test set.

Needs PyTorch, onnx and Debian's dataset-fashion-mnist. Jostle itself never runs this.
"""

import argparse
import gzip
import json
import struct
from collections import OrderedDict
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

CLASSES = [
    "T-shirt",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
]
BUNDLED_IMAGES = 1000
BATCH = 128
TRAINING_EPS = 0.1
TRAINING_STEPS = 7


def read_split(folder: Path, split: str) -> tuple[Tensor, Tensor]:
    def payload(name: str, header: int) -> Tensor:
        raw = gzip.decompress((folder / f"{split}-{name}-ubyte.gz").read_bytes())
        return torch.frombuffer(bytearray(raw[header:]), dtype=torch.uint8)

    return payload("images-idx3", 16).view(-1, 1, 28, 28), payload("labels-idx1", 8)


def write_idx(path: Path, values: Tensor) -> None:
    header = struct.pack(f">HBB{values.dim()}I", 0, 8, values.dim(), *values.shape)
    path.write_bytes(gzip.compress(header + values.numpy().tobytes(), mtime=0))


def network() -> nn.Module:
    return nn.Sequential(
        OrderedDict(
            conv1=nn.Conv2d(1, 16, 3, padding=1),
            relu1=nn.ReLU(),
            pool1=nn.MaxPool2d(2),
            conv2=nn.Conv2d(16, 32, 3, padding=1),
            relu2=nn.ReLU(),
            pool2=nn.MaxPool2d(2),
            flatten=nn.Flatten(),
            dense1=nn.Linear(32 * 7 * 7, 64),
            relu3=nn.ReLU(),
            dense2=nn.Linear(64, len(CLASSES)),
        )
    )


def pgd(model: nn.Module, images: Tensor, labels: Tensor, eps: float) -> Tensor:
    low, high = (images - eps).clamp(min=0), (images + eps).clamp(max=1)
    point = (images + eps * (2 * torch.rand_like(images) - 1)).clamp(low, high)
    for _ in range(TRAINING_STEPS):
        point.requires_grad_()
        (gradient,) = torch.autograd.grad(functional.cross_entropy(model(point), labels), point)
        point = (point.detach() + eps / 4 * gradient.sign()).clamp(low, high)
    return point


def train(images: Tensor, labels: Tensor, epochs: int, eps: float) -> nn.Module:
    torch.manual_seed(0)
    model = network().to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.02)
    steps = epochs * -(-len(images) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=steps)
    for epoch in range(epochs):
        for rows in torch.randperm(len(images)).split(BATCH):
            batch = images[rows]
            # A clean first epoch keeps adversarial training from collapsing to one class.
            if eps > 0 and epoch > 0:
                batch = pgd(model, batch, labels[rows], eps)
            optimizer.zero_grad()
            functional.cross_entropy(model(batch), labels[rows]).backward()
            optimizer.step()
            schedule.step()
    return model.to(memory_format=torch.contiguous_format).eval()


def export(model: nn.Module, path: Path) -> None:
    torch.onnx.export(
        model,
        (torch.zeros(1, 1, 28, 28),),
        path,
        input_names=["image"],
        output_names=["garment"],
        dynamic_axes={"image": {0: "N"}, "garment": {0: "N"}},
        opset_version=13,
        dynamo=False,
    )
    proto = onnx.load(path)
    metadata = {"jostle.preprocess": "unit", "jostle.classes": json.dumps(CLASSES)}
    onnx.helper.set_model_props(proto, metadata)
    onnx.save(proto, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--out", type=Path, default=Path(__file__).parent)
    options = parser.parse_args()

    images, labels = read_split(options.data, "train")
    test_images, test_labels = read_split(options.data, "t10k")
    write_idx(options.out / "fashion-images-idx3-ubyte.gz", test_images[:BUNDLED_IMAGES, 0])
    write_idx(options.out / "fashion-labels-idx1-ubyte.gz", test_labels[:BUNDLED_IMAGES])

    for name, epochs, eps in [("fashion", 12, 0.0), ("fashion-robust", 8, TRAINING_EPS)]:
        model = train(images / 255, labels.long(), epochs, eps)
        with torch.no_grad():
            right = (model(test_images / 255).argmax(1) == test_labels).float()
        print(f"{name}: {right.mean():.2%}, on the bundled images {right[:BUNDLED_IMAGES].mean():.1%}")
        export(model, options.out / f"{name}.onnx")


if __name__ == "__main__":
    main()
