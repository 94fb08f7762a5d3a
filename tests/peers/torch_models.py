"""The corpus's models and sets in plain PyTorch."""

import csv
import gzip

import numpy
import onnx
import torch
from PIL import Image
from torch import nn

MNIST_MEAN, MNIST_STD = 0.1307, 0.3081


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, values):
        return self.function(values)


def layers_from_onnx(path, channels_first):
    """A chain of ONNX nodes, up to the logits. Without `channels_first`, its transposes are left out."""
    graph = onnx.load(path).graph
    stored = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer}
    layers = []
    for node in graph.node:
        given = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
        tensors = [stored[name] for name in node.input if name in stored]
        if node.op_type == "Conv":
            outputs, inputs, *window = tensors[0].shape
            shape = (inputs * given["group"], outputs, window, given["strides"], given["pads"][:2])
            layers.append(nn.Conv2d(*shape, groups=given["group"], bias=len(tensors) > 1))
            layers[-1].load_state_dict(dict(zip(("weight", "bias"), tensors, strict=False)))
        elif node.op_type == "Gemm":
            layers += [nn.Flatten(), nn.Linear(*reversed(tensors[0].shape))]
            layers[-1].load_state_dict(dict(zip(("weight", "bias"), tensors, strict=True)))
        elif node.op_type == "BatchNormalization":
            layers.append(nn.BatchNorm2d(len(tensors[0]), given["epsilon"]))
            names = ("weight", "bias", "running_mean", "running_var")
            layers[-1].load_state_dict(dict(zip(names, tensors, strict=True)), strict=False)
        elif node.op_type == "Transpose" and channels_first:
            layers.append(Apply(lambda values, order=given["perm"]: values.permute(order)))
        elif node.op_type == "Pad":
            layers.append(nn.ZeroPad2d((0, 1, 0, 1)))
        elif node.op_type == "Clip":
            layers.append(nn.ReLU6(inplace=True))
        elif node.op_type == "Relu":
            layers.append(nn.ReLU(inplace=True))
        elif node.op_type == "GlobalAveragePool":
            layers.append(nn.AdaptiveAvgPool2d(1))
    return [*layers, nn.Flatten()]


def mobilenet(path):
    """From pixels in -1..1."""
    return nn.Sequential(*layers_from_onnx(path, False)).eval().requires_grad_(False)


def digit_net(path):
    """From pixels in 0..1."""
    normalise = Apply(lambda pixels: (pixels - MNIST_MEAN) / MNIST_STD)
    return nn.Sequential(normalise, *layers_from_onnx(path, True)).eval().requires_grad_(False)


def photos(folder, limit):
    with open(folder / "labels.csv", newline="") as table:
        rows = list(csv.DictReader(table))[:limit]
    pixels = numpy.stack([Image.open(folder / row["file"]).convert("RGB") for row in rows])
    images = torch.from_numpy(pixels).permute(0, 3, 1, 2).contiguous() / 255
    return images, torch.tensor([int(row["label"]) for row in rows])


def digits(folder, limit):
    def read(name, header):
        return torch.tensor(numpy.frombuffer(gzip.decompress((folder / name).read_bytes()), "u1", -1, header))

    images = read("t10k-images-idx3-ubyte.gz", 16).reshape(-1, 1, 28, 28)
    return images[:limit] / 255, read("t10k-labels-idx1-ubyte.gz", 8)[:limit].long()
