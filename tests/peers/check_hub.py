"""Compares Jostle with timm and Transformers, also on their ONNX exports, and with ONNX Runtime on int8."""

import logging
import warnings
from functools import partial

import onnxruntime
import timm
import torch
import torchvision
import transformers
from common import export, with_lively_weights
from onnxruntime import quantization
from runner import check_cases
from torch import nn

TIMM = [
    "resnet18",
    "resnet50d",
    "resnet14t",
    "resnext50_32x4d",
    "wide_resnet50_2",
    "mobilenetv2_100",
    "mobilenetv2_110d",
    "mobilenetv3_large_100",
    "mobilenetv3_small_100",
    "tf_mobilenetv3_small_minimal_100",
    "efficientnet_b0",
    "efficientnet_b2",
    "tf_efficientnet_b0",
    "efficientnet_lite0",
]
TINY_VIT = {
    "hidden_size": 8,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 12,
    "image_size": 8,
    "patch_size": 4,
    "initializer_range": 0.4,
}
TINY_RESNET = {"depths": [1, 2], "hidden_sizes": [8, 16], "embedding_size": 4}


def reference(model, size):
    image = torch.rand(1, 3, size, size, requires_grad=True)
    logits = model(image)
    logits = getattr(logits, "logits", logits)
    nn.functional.cross_entropy(logits, logits.argmax(1)).backward()
    return image.detach().numpy(), [logits.detach().numpy()], image.grad.numpy()


def lively(model, size):
    torch.manual_seed(0)
    for name, weight in model.named_parameters():
        # Layer scales start near zero, and would hide their blocks.
        if name.endswith(("gamma", "layer_scale", "bias")):
            nn.init.uniform_(weight, 0.1, 0.5)
        elif not weight.any():
            nn.init.normal_(weight, std=0.1)
    return with_lively_weights(model, size)


def timm_folder(make, folder):
    model = make()
    size = model.pretrained_cfg["input_size"][1]
    timm.models._hub.save_for_hf(lively(model, size), folder, safe_serialization=True)
    return folder, *reference(model, size)


def tiny_timm():
    model = timm.models.ResNet(
        timm.models.resnet.BasicBlock,
        (1, 1, 1, 1),
        3,
        channels=(4, 4, 6, 8),
        stem_width=2,
        stem_type="deep",
        avg_down=True,
    )
    model.pretrained_cfg = {
        **timm.get_pretrained_cfg("resnet18d").to_dict(),
        "architecture": "resnet18d",
        "input_size": (3, 40, 40),
    }
    return model


def transformers_folder(kind, settings, folder):
    config = getattr(transformers, f"{kind}Config")(id2label={0: "ant", 1: "bee", 2: "cat"}, **settings)
    size = settings.get("image_size", 224)
    model = lively(getattr(transformers, f"{kind}ForImageClassification")(config), size)
    model.save_pretrained(folder)
    return folder, *reference(model, size)


def downloaded(name, _):
    if name.startswith("timm/"):
        model = timm.create_model(f"hf_hub:{name}", pretrained=True)
    else:
        model = transformers.AutoModelForImageClassification.from_pretrained(name)
    return f"hub:{name}", *reference(model.eval(), 224)


class Logits(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, image):
        return self.inner(image).logits


def exported(make, size, options, folder):
    model = lively(make(), size)
    return export(model, size, folder / "model.onnx", **options), *reference(model, size)


class Residual(nn.Sequential):
    def forward(self, value):
        return value + super().forward(value)


def quantised(form, folder):
    """The outputs are ONNX Runtime's. The gradient is the float model's, which rounding hardly moves."""
    torch.manual_seed(0)
    layers = [
        nn.Conv2d(3, 6, 3),
        nn.ReLU(),
        Residual(nn.Conv2d(6, 6, 3, padding=1), nn.Sigmoid()),
        nn.MaxPool2d(2),
    ]
    model = nn.Sequential(
        *layers, nn.Conv2d(6, 8, 2), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 4)
    ).eval()
    source, target = (
        export(model, 10, folder / "float.onnx", dynamo=False, opset_version=13, input_names=["x"]),
        folder / "model.onnx",
    )
    sample, _, gradient = reference(model, 10)

    class Samples(quantization.CalibrationDataReader):
        left = iter([{"x": sample}] + [{"x": torch.rand(1, 3, 10, 10).numpy()} for _ in range(20)])

        def get_next(self):
            return next(self.left, None)

    if form == "dynamic":
        quantization.quantize_dynamic(source, target, weight_type=quantization.QuantType.QUInt8)
    else:
        kind = quantization.QuantType.QInt8 if form == "QDQ" else quantization.QuantType.QUInt8
        quantization.quantize_static(
            source, target, Samples(), quantization.QuantFormat[form], per_channel=True, activation_type=kind
        )
    source.unlink()
    settings = onnxruntime.SessionOptions()
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return (
        target,
        sample,
        onnxruntime.InferenceSession(target, settings).run(None, {"x": sample}),
        gradient,
        1e-4,
        0.4,
    )


def main():
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    transformers.utils.logging.disable_progress_bar()
    torch.backends.mha.set_fastpath_enabled(False)
    cases = {
        "small-timm-resnet": partial(timm_folder, tiny_timm),
        "small-transformers-resnet": partial(
            transformers_folder, "ResNet", {**TINY_RESNET, "image_size": 16}
        ),
        "small-transformers-vit": partial(transformers_folder, "ViT", TINY_VIT),
        "Transformers basic ResNet": partial(
            transformers_folder,
            "ResNet",
            {**TINY_RESNET, "layer_type": "basic", "downsample_in_first_stage": True},
        ),
        "Transformers MobileNetV1": partial(
            transformers_folder, "MobileNetV1", {"classifier_dropout_prob": 0.0}
        ),
        "Transformers MobileNetV2": partial(transformers_folder, "MobileNetV2", {}),
        "Transformers MobileNetV2, other pads": partial(
            transformers_folder, "MobileNetV2", {"tf_padding": False, "first_layer_is_expansion": False}
        ),
    }
    cases |= {
        f"small-int8-{form.lower()}": partial(quantised, form) for form in ("QDQ", "QOperator", "dynamic")
    }
    cases |= {f"timm {name}": partial(timm_folder, partial(timm.create_model, name)) for name in TIMM}
    tiny_vit = partial(
        timm.models.VisionTransformer, 8, 4, num_classes=3, embed_dim=8, depth=1, num_heads=2, init_values=1.0
    )
    free = {"input_names": ["x"], "dynamic_axes": {"x": {0: "N"}}}
    exports = {
        "opset 14": {"dynamo": False, "opset_version": 14},
        "opset 20, free batch": {"dynamo": False, "opset_version": 20, **free},
        "dynamo": {"dynamo": True},
    }
    cases["small-onnx-vit"] = partial(exported, tiny_vit, 8, exports["opset 20, free batch"])
    cases["ViT with the Attention op"] = partial(exported, tiny_vit, 8, {"dynamo": True, "opset_version": 23})
    families = {
        "timm ViT": (partial(timm.create_model, "vit_tiny_patch16_224"), 224),
        "timm DeiT": (partial(timm.create_model, "deit_tiny_distilled_patch16_224"), 224),
        "timm Swin": (partial(timm.create_model, "swin_tiny_patch4_window7_224", depths=(2, 2, 2, 2)), 224),
        "timm ConvNeXt": (partial(timm.create_model, "convnext_atto"), 96),
        "timm ConvNeXt V2": (partial(timm.create_model, "convnextv2_atto"), 96),
        "timm MLP-Mixer": (
            partial(timm.models.MlpMixer, img_size=64, num_blocks=2, embed_dim=32, num_classes=5),
            64,
        ),
        "torchvision ViT": (
            partial(torchvision.models.VisionTransformer, 64, 16, 2, 2, 16, 32, num_classes=5),
            64,
        ),
        "torchvision ConvNeXt": (torchvision.models.convnext_tiny, 64),
        "Transformers ViT": (
            lambda: Logits(transformers.ViTForImageClassification(transformers.ViTConfig(**TINY_VIT))),
            8,
        ),
    }
    for family, (make, size) in families.items():
        cases |= {
            f"{family}, {title}": partial(exported, make, size, options) for title, options in exports.items()
        }
    for name in ("timm/resnet18.a1_in1k", "microsoft/resnet-50", "google/vit-base-patch16-224"):
        cases[f"hub:{name}"] = partial(downloaded, name)
    check_cases(__doc__, cases)


if __name__ == "__main__":
    main()
