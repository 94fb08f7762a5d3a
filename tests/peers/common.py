"""What the comparisons with PyTorch share."""

import warnings

import torch


def with_lively_weights(model, size):
    """Random weights, with batch norm fitted to them so that signals neither die nor explode."""
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = None
            torch.nn.init.uniform_(layer.weight, 0.3, 0.8)
            torch.nn.init.uniform_(layer.bias, 0.0, 0.5)
    with torch.no_grad():
        model.train()(torch.rand(4, 3, size, size))
    return model.eval().requires_grad_(False)


def export(model, size, path, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(model, (torch.rand(1, 3, size, size),), path, verbose=False, **options)
    return path
