"""Saves each family in each of PyTorch's forms with its own library, and compares outputs and gradients."""

import argparse
import importlib.util
import logging
import warnings
from functools import cache, partial
from pathlib import Path

import numpy
import safetensors.torch
import timm
import torch
from check_hub import TINY_RESNET, TINY_VIT, Logits, lively, reference
from exported_models import CLASSES, exported_models, from_timm, from_torchvision, from_transformers
from runner import check_cases, jostle
from torch import nn
from torchvision import models


def robustbench(name):
    """One file of its architectures. The package itself would import all that it evaluates with."""
    folder = Path(importlib.util.find_spec("robustbench").origin).parent / "model_zoo/architectures"
    specification = importlib.util.spec_from_file_location(name, folder / f"{name}.py")
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def narrow_vgg(batch_norm):
    model = models.VGG(models.vgg.make_layers([8, "M", 8, "M", 8, 8, "M", 8, "M", 8, 8, "M"], batch_norm))
    for index, shape in {0: (8 * 49, 16), 3: (16, 16), 6: (16, CLASSES)}.items():
        model.classifier[index] = nn.Linear(*shape)
    return model


def resnet_for_cifar(pools):
    model = models.resnet18(num_classes=CLASSES)
    model.conv1 = nn.Conv2d(3, 64, 3, padding=1, bias=False)
    model.maxpool = model.maxpool if pools else nn.Identity()
    model.fc = nn.Sequential(nn.Dropout(), model.fc)
    return model


def families():
    """Each has its maker, its image size, and the architecture to state if the guess is another one."""
    plain, wide, deepmind = map(robustbench, ("resnet", "wide_resnet", "dm_wide_resnet"))
    one_each = [1, 1, 1, 1]
    convnext_stages = [(8, 16, 1), (16, 24, 2), (24, 32, 1), (32, None, 1)]
    convnext_blocks = [models.convnext.CNBlockConfig(*stage) for stage in convnext_stages]
    small_convnext = {"depths": one_each, "hidden_sizes": [8, 8, 16, 16], "initializer_range": 0.2}
    return {
        "torchvision ResNet": (from_torchvision("resnet18"), 64),
        "torchvision ResNeXt": (
            partial(models.ResNet, models.resnet.Bottleneck, one_each, CLASSES, groups=4, width_per_group=4),
            64,
        ),
        "torchvision ResNet for CIFAR": (partial(resnet_for_cifar, False), 32),
        "torchvision pooled CIFAR ResNet": (partial(resnet_for_cifar, True), 32, "resnet-cifar-pooled"),
        "torchvision VGG": (partial(narrow_vgg, False), 96),
        "torchvision VGG with batch norm": (partial(narrow_vgg, True), 224),
        "torchvision DenseNet": (partial(models.DenseNet, 8, (2, 3, 2, 2), 16, num_classes=CLASSES), 64),
        "torchvision MobileNet v2": (from_torchvision("mobilenet_v2"), 64),
        "torchvision MobileNet v3 small": (from_torchvision("mobilenet_v3_small"), 64),
        "torchvision MobileNet v3 large": (from_torchvision("mobilenet_v3_large"), 64),
        "torchvision EfficientNet B0": (from_torchvision("efficientnet_b0"), 64),
        "torchvision EfficientNet B5": (from_torchvision("efficientnet_b5"), 64),
        "torchvision EfficientNet v2": (from_torchvision("efficientnet_v2_s"), 64),
        "torchvision ConvNeXt": (partial(models.ConvNeXt, convnext_blocks, num_classes=CLASSES), 64),
        "torchvision ViT": (partial(models.VisionTransformer, 32, 8, 2, 2, 128, 32, num_classes=CLASSES), 32),
        "timm ResNet": (from_timm("resnet10t"), 64),
        "timm MobileNetV2": (from_timm("mobilenetv2_050"), 64),
        "timm MobileNetV3 small": (from_timm("mobilenetv3_small_050"), 64),
        "timm MobileNetV3 large": (from_timm("mobilenetv3_large_100"), 64),
        "timm minimal MobileNetV3": (
            from_timm("tf_mobilenetv3_small_minimal_100"),
            64,
            "tf-mobilenetv3-small-minimal",
        ),
        "timm EfficientNet": (from_timm("efficientnet_b0"), 64),
        "timm EfficientNet lite": (from_timm("tf_efficientnet_lite0"), 64, "tf-efficientnet-lite"),
        "timm ConvNeXt atto": (from_timm("convnext_atto", depths=one_each), 64),
        "timm ConvNeXt": (from_timm("convnext_tiny", depths=one_each, dims=(8, 8, 16, 16)), 64),
        "timm ViT": (from_timm("vit_tiny_patch16_224", img_size=32, depth=2), 32),
        "timm DeiT III": (from_timm("deit3_small_patch16_224", img_size=32, depth=1), 32),
        "Transformers ResNet": (from_transformers("ResNet", **TINY_RESNET), 32),
        "Transformers ResNet v1": (
            from_transformers("ResNet", downsample_in_bottleneck=True, **TINY_RESNET),
            32,
            "resnet-v1",
        ),
        "Transformers MobileNetV1": (from_transformers("MobileNetV1", depth_multiplier=0.25), 64),
        "Transformers MobileNetV2": (from_transformers("MobileNetV2", depth_multiplier=0.25), 64),
        "Transformers ConvNeXt": (from_transformers("ConvNext", **small_convnext), 64),
        "Transformers ViT": (from_transformers("ViT", **TINY_VIT), 8, "vit-heads-2"),
        "RobustBench ResNet": (partial(plain.ResNet, plain.BasicBlock, one_each), 32),
        "RobustBench bottleneck ResNet": (partial(plain.ResNet, plain.Bottleneck, one_each), 32),
        "RobustBench PreActResNet": (
            partial(plain.PreActResNet, plain.PreActBlockV2, one_each, 10, True),
            32,
        ),
        "RobustBench raw PreActResNet": (
            partial(plain.PreActResNet, plain.PreActBlock, one_each),
            32,
            "preact-resnet-raw-shortcut",
        ),
        "RobustBench WideResNet": (partial(wide.WideResNet, 16, CLASSES, 2, sub_block1=True), 32),
        "RobustBench DMWideResNet": (partial(deepmind.DMWideResNet, 10, 16, 2, nn.SiLU), 32),
        "RobustBench DMWideResNet-100": (
            partial(
                deepmind.DMWideResNet, 100, 10, 1, nn.ReLU, deepmind.CIFAR100_MEAN, deepmind.CIFAR100_STD
            ),
            32,
            "dm-wide-resnet-relu",
        ),
        "RobustBench DMPreActResNet": (partial(deepmind.DMPreActResNet, activation_fn=nn.SiLU), 32),
    }


@cache
def prepared(make, size):
    """The forms of one family follow each other, and share the model and its reference values."""
    prepared.cache_clear()
    torch.manual_seed(0)
    model = make()
    for name, weight in model.named_parameters():
        if name.endswith("layer_scale_parameter"):
            nn.init.uniform_(weight, 0.1, 0.5)
    return lively(model, size), reference(model, size)


def as_zip(model, folder):
    torch.save(model.state_dict(), folder / "model.pth")
    return folder / "model.pth"


def as_legacy_checkpoint(model, folder):
    state = {f"module.{name}": tensor for name, tensor in model.state_dict().items()}
    optimizer = {"state": {0: {"step": torch.tensor(1.0)}}}
    others = {
        "best": numpy.float64(0.9),
        "args": argparse.Namespace(data=Path("data")),
        "optimizer": optimizer,
    }
    torch.save({**others, "state_dict": state}, folder / "model.ckpt", _use_new_zipfile_serialization=False)
    return folder / "model.ckpt"


def as_safetensors(model, folder):
    safetensors.torch.save_file(model.state_dict(), folder / "weights.safetensors")
    return folder / "weights.safetensors"


def weights_alone(save, make, size, stated, folder):
    model, values = prepared(make, size)
    flags = ["--architecture", *stated] if stated else []
    return [save(model, folder), "--input-size", size, *flags], *values


def with_config(make, size, folder):
    model, values = prepared(make, size)
    if hasattr(model, "pretrained_cfg"):
        timm.models._hub.save_for_hf(model, folder, safe_serialization=False)
    else:
        model.config.save_pretrained(folder)
        torch.save(model.state_dict(), folder / "pytorch_model.bin")
    return [folder, "--input-size", size], *values


def export(model, example, folder, decomposes=False, **options):
    program = torch.export.export(model.eval(), (example,), **options)
    torch.export.save(program.run_decompositions() if decomposes else program, folder / "model.pt2")
    return folder / "model.pt2"


def exported(make, size, folder, batch=1, **options):
    model, values = prepared(make, size)
    model = Logits(model) if hasattr(model, "config") else model
    return export(model, torch.rand(batch, 3, size, size), folder, **options), *values


def sequential():
    shared = nn.Conv2d(8, 8, 3, padding="same", dilation=2)
    features = nn.Sequential(
        *[
            nn.Conv2d(3, 8, (3, 5), 2, (1, 2)),
            nn.BatchNorm2d(8),
            nn.ReLU6(True),
            nn.MaxPool2d(3, 2, ceil_mode=True),
        ],
        *[
            shared,
            nn.PReLU(8),
            shared,
            nn.GroupNorm(2, 8),
            nn.GELU("tanh"),
            nn.Dropout2d(),
            nn.AvgPool2d(2, 1, 1),
        ],
        *[
            nn.Conv2d(8, 4, 2, groups=2, bias=False),
            nn.LeakyReLU(0.1),
            nn.AdaptiveAvgPool2d(3),
            nn.Hardswish(),
        ],
    )
    head = [
        nn.Flatten(),
        nn.Linear(36, 9),
        nn.BatchNorm1d(9, affine=False),
        nn.SiLU(),
        nn.LayerNorm(9),
        nn.ELU(),
    ]
    return nn.Sequential(
        features, *head, nn.Dropout(), nn.Identity(), nn.Linear(9, CLASSES), nn.LogSoftmax(1)
    )


def pickled(folder, **options):
    model, values = prepared(sequential, 30)
    torch.save(model, folder / "model.pt", **options)
    return [folder / "model.pt", "--input-size", 30], *values


def onto_another(save, into, folder):
    """One export serves another checkpoint, here a model with other weights."""
    make = partial(resnet_for_cifar, True) if into is export else sequential_without_norms
    model, values = prepared(make, 32)
    torch.manual_seed(1)
    return [into(make().eval(), torch.rand(1, 3, 32, 32), folder), "--weights", save(model, folder)], *values


def sequential_without_norms():
    return nn.Sequential(nn.Conv2d(3, 4, 8, 8), nn.Tanh(), nn.Flatten(), nn.Linear(64, CLASSES))


def as_npz(model, folder):
    numpy.savez(folder / "weights.npz", **model.state_dict())
    return folder / "weights.npz"


def to_onnx(model, example, folder):
    torch.onnx.export(model.eval(), (example,), folder / "model.onnx", verbose=False)
    return folder / "model.onnx"


def as_onnx(model, folder):
    (folder / "other").mkdir()
    return to_onnx(model, torch.rand(1, 3, 32, 32), folder / "other")


def from_torchscript(folder):
    model, values = prepared(from_torchvision("resnet18"), 32)
    torch.jit.script(model).save(folder / "script.pt")
    example = torch.rand(1, 3, 32, 32)
    torch.onnx.export(
        torch.jit.load(folder / "script.pt").eval(), (example,), folder / "model.onnx", dynamo=False
    )
    return folder / "model.onnx", *values


def advised_onnx(make, size, folder):
    model, values = prepared(make, size)
    return to_onnx(model, torch.rand(1, 3, size, size), folder), *values


def back_in_pytorch(make, size, folder):
    """The reference is PyTorch's model on the perturbed weights that Jostle has saved."""
    model = lively(make(), size)
    source, saved = as_zip(model, folder), folder / "perturbed.safetensors"
    flags = ["--input-size", size, "--data", "sample:photos", "--level", "5%", "--trials", 1]
    jostle("noise", "--model", source, *flags, "--save", folder / "perturbed.onnx")
    jostle("noise", "--model", source, *flags, "--save", saved)
    model.load_state_dict(safetensors.torch.load_file(saved))
    return folder / "perturbed.onnx", *reference(model, size)


def main():
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    cases = {}
    for family, (make, size, *stated) in families().items():
        for title, save in {"zip": as_zip, "legacy": as_legacy_checkpoint, "bare": as_safetensors}.items():
            cases[f"{family}, {title}"] = partial(weights_alone, save, make, size, stated)
        if family.startswith(("timm", "Transformers")):
            cases[f"{family}, config"] = partial(with_config, make, size)
        cases[f"{family}, pt2"] = partial(exported, make, size)
        if family.endswith(("ViT", "torchvision ResNet")):
            free = {"batch": 2, "dynamic_shapes": ({0: torch.export.Dim.AUTO},)}
            cases[f"{family}, free batch"] = partial(exported, make, size, **free)
        if family in ("torchvision ResNet", "timm ViT"):
            cases[f"{family}, back"] = partial(back_in_pytorch, make, size)
    for name, (make, size) in exported_models().items():
        cases[f"{name}, pt2"] = partial(exported, make, size)
    cases |= {
        "Sequential": pickled,
        "Sequential, legacy": partial(pickled, _use_new_zipfile_serialization=False),
        "Sequential, protocol 5": partial(pickled, pickle_protocol=5),
        "Sequential, pt2": partial(exported, sequential, 30),
        "ResNet, decomposed": partial(exported, from_torchvision("resnet18"), 64, decomposes=True),
        "Checkpoint into a program": partial(onto_another, as_legacy_checkpoint, export),
        "Advised: TorchScript as ONNX": from_torchscript,
        "Advised: torchvision's Swin as ONNX": partial(advised_onnx, *exported_models()["torchvision Swin"]),
        "Advised: Swin as ONNX": partial(
            advised_onnx,
            from_timm("swin_tiny_patch4_window7_224", img_size=56, depths=(2, 2), embed_dim=12),
            56,
        ),
    }
    for save in (as_zip, as_safetensors, as_npz, as_onnx):
        cases[f"Weights into ONNX, {save.__name__}"] = partial(onto_another, save, to_onnx)
    check_cases(__doc__, cases)


if __name__ == "__main__":
    main()
