"""Compares Jostle's outputs and input gradients with PyTorch's, on torchvision's architectures."""

import sys
import tempfile
from pathlib import Path

import torch
import torchvision
from common import export, with_lively_weights
from runner import differences

FAMILIES = {
    "alexnet": {},
    "vgg11_bn": {},
    "resnet18": {},
    "resnext50_32x4d": {},
    "densenet121": {},
    "googlenet": {"aux_logits": False, "init_weights": False, "transform_input": True},
    "inception_v3": {"aux_logits": False, "init_weights": False},
    "squeezenet1_1": {},
    "shufflenet_v2_x0_5": {},
    "mobilenet_v2": {},
    "mobilenet_v3_small": {},
    "efficientnet_b0": {},
    "regnet_y_400mf": {},
}
EXPORTS = {
    "opset 11, batch 1": {"dynamo": False, "opset_version": 11},
    "opset 17, free batch": {
        "dynamo": False,
        "opset_version": 17,
        "do_constant_folding": False,
        "input_names": ["x"],
        "dynamic_axes": {"x": {0: "N"}},
    },
    "dynamo, external weights": {"dynamo": True},
}


def compare(model, size, path):
    image = torch.rand(1, 3, size, size, requires_grad=True)
    logits = model(image)
    torch.nn.functional.cross_entropy(logits, logits.argmax(1)).backward()
    return differences(path, image.detach().numpy(), [logits.detach().numpy()], image.grad.numpy())


def agrees(output_error, gradient_error):
    # Rounding flips a few ReLUs and pooling winners, which moves the gradient but not the output.
    return output_error < 1e-4 and gradient_error < 2e-2


def main():
    failures = 0
    for name in sys.argv[1:] or FAMILIES:
        torch.manual_seed(0)
        size = 299 if name == "inception_v3" else 224
        model = with_lively_weights(torchvision.models.get_model(name, **FAMILIES[name]), size)
        for title, options in EXPORTS.items():
            with tempfile.TemporaryDirectory() as folder:
                output, gradient = compare(
                    model, size, export(model, size, Path(folder) / "m.onnx", **options)
                )
            failures += not agrees(output, gradient)
            verdict = "" if agrees(output, gradient) else "  DIFFERS"
            print(f"{name:20}{title:26}output {output:.1e}  gradient {gradient:.1e}{verdict}", flush=True)
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
