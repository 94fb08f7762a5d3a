"""Compares Jostle's Grad-CAM and saliency maps with PyTorch's, on torchvision's architectures."""

import sys
import tempfile
from pathlib import Path

import numpy
import torch
import torchvision
from common import export, with_lively_weights
from runner import jostle

# The last block of convolutions, as tutorials and pytorch-grad-cam choose it.
FEATURES = {
    "resnet18": "layer4",
    "mobilenet_v2": "features",
    "efficientnet_b0": "features",
    "shufflenet_v2_x0_5": "conv5",
    "squeezenet1_1": "classifier.2",
}


def maps(model, layer, image, index):
    kept = []
    hook = model.get_submodule(layer).register_forward_hook(lambda *call: kept.append(call[2]))
    image = image.clone().requires_grad_()
    score = model(image)[0, index]
    hook.remove()
    at_features, at_image = torch.autograd.grad(score, [kept[0], image])
    cam = (at_features.mean((2, 3), keepdim=True) * kept[0]).sum(1).relu()
    return {"gradcam": cam[0].detach(), "saliency": at_image[0].abs().amax(0)}


def main():
    failures = 0
    for name, layer in FEATURES.items():
        torch.manual_seed(0)
        model = with_lively_weights(torchvision.models.get_model(name), 224)
        image = torch.rand(1, 3, 224, 224)
        index = model(image).argmax().item()
        with tempfile.TemporaryDirectory() as folder:
            path, source, result = (Path(folder) / each for each in ("m.onnx", "in.npy", "out.npy"))
            export(model, 224, path, dynamo=False)
            numpy.save(source, image.numpy())
            flags = [
                "--model",
                path,
                "--input",
                source,
                "--out",
                result,
                "--preprocess",
                "unit",
                "--eps",
                0.01,
            ]
            # Rounding flips a few ReLUs, which moves the input gradient but not the features.
            for method, tolerance in (("gradcam", 1e-3), ("saliency", 2e-2)):
                ours = jostle("attack", *flags, "--explain", method, "--explain-class", index)["explanation"]
                for side, pixels in (
                    ("original", image),
                    ("adversarial", torch.from_numpy(numpy.load(result))[None]),
                ):
                    theirs = maps(model, layer, pixels, index)[method]
                    error = ((torch.tensor(ours[side]) - theirs).norm() / theirs.norm()).item()
                    failures += not error < tolerance
                    print(
                        f"{name:20}{method:10}{side:13}{error:.1e}{'' if error < tolerance else '  DIFFERS'}",
                        flush=True,
                    )
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
