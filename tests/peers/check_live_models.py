"""Opens live models through the Python package, which must be installed. The argument names the library.

With "torch-first" PyTorch is imported ahead of Jostle, and with "torch-last" after it.
"""

import importlib
import sys
import warnings
from statistics import median

import numpy
from runner import jostle as command_line


def require_refusal(jostle, cause, *arguments, **keywords):
    try:
        jostle.open(*arguments, **keywords)
    except jostle.InputError as error:
        assert cause in str(error), error
    else:
        sys.exit(f'There was no refusal that says "{cause}".')


def check_pytorch(jostle):
    import torch
    import torchvision
    from common import with_lively_weights

    torch.manual_seed(0)
    model = with_lively_weights(torchvision.models.resnet18(num_classes=5), 64)
    x = torch.rand(24, 3, 64, 64, requires_grad=True)
    y = model(x).argmax(1)
    torch.nn.functional.cross_entropy(model(x), y, reduction="sum").backward()
    held = (model((x + 0.001 * x.grad.sign()).clamp(0, 1)).argmax(1) == y).float().mean().item()
    study = jostle.open(model.train(), data=(x, y), preprocess="unit")
    assert model.training
    accuracies = study.curve(eps=[0, 0.001]).arrays["points.accuracy"]
    assert numpy.allclose(accuracies, [1, held]), (accuracies, held)

    class Forgetful(torch.nn.Linear):
        def forward(self, values):
            return super().forward(values) + (1 if torch.compiler.is_exporting() else 0)

    require_refusal(jostle, "not the original's", Forgetful(4, 3), data=torch.rand(5, 4))
    require_refusal(jostle, "example", model)

    # PyTorch's threads have just worked, and must not slow the engine's.
    name = "hub:timm/mobilenetv2_100.ra_in1k"
    ratios = []
    for _ in range(5):
        model(x)
        inside = jostle.open(name).bench(seconds=0.3)["gradient_ms"]
        ratios.append(inside / command_line("bench", "--model", name, "--seconds", 0.3)["gradient_ms"])
    print(
        f"FGSM leaves {held:.3f} in both. A gradient takes {median(ratios):.2f} of the command line's time."
    )


def check_keras(jostle):
    import keras

    keras.utils.set_random_seed(0)
    image = keras.Input((16, 16, 3))
    features = keras.layers.GlobalMaxPooling2D()(keras.layers.Conv2D(8, 3, activation="relu")(image))
    model = keras.Model(
        image,
        [
            keras.layers.Dense(4, name="kind")(features),
            keras.layers.Dense(1, "sigmoid", name="flag")(features),
        ],
    )
    x = numpy.random.default_rng(0).random((20, 16, 16, 3), numpy.float32)
    kinds, flags = model.predict(x, verbose=0)
    labels = {"kind": kinds.argmax(1), "flag": (flags > 0.5).astype(int)}
    heads = jostle.open(model, data=(keras.ops.convert_to_tensor(x), labels), preprocess="unit").evaluate()[
        "heads"
    ]
    assert [head["accuracy"] for head in heads.values()] == [1, 1], heads
    print("Both heads give Keras's answers.")


if __name__ == "__main__":
    if sys.argv[1] == "torch-first":
        importlib.import_module("torchvision")
    if sys.argv[1] == "keras-first":
        importlib.import_module("keras")
    package = importlib.import_module("jostle")
    warnings.simplefilter("ignore", package.ResultWarning)
    (check_keras if sys.argv[1].startswith("keras") else check_pytorch)(package)
