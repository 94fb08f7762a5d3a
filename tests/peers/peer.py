"""One measurement by another tool, in a process of its own. Prints JSON."""

import argparse
import json
import statistics
import sys
import time
from pathlib import Path
from unittest import mock

import numpy
import torch
from torch import nn
from torch_models import digit_net, digits, mobilenet, photos

BATCHES = (1, 2, 4, 8, 16)
CURVE_BATCH = 20
INT8_BITS = (1, 2, 4, 8, 16, 32, 64, -128)


def median_ms(work, seconds):
    work()
    times = []
    end = time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        work()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times)


def tuned_model(path):
    from torch.fx.experimental.optimization import fuse

    loaded = torch.load(path, weights_only=False)
    return fuse(loaded).to(memory_format=torch.channels_last).requires_grad_(False)


def gradient_ms(model, batch, seconds):
    images = torch.rand(batch, 3, 224, 224).contiguous(memory_format=torch.channels_last).requires_grad_()
    labels = torch.zeros(batch, dtype=torch.long)

    def work():
        torch.autograd.grad(nn.functional.cross_entropy(model(images), labels), images)

    return median_ms(work, seconds) / batch


def gradient_times(options):
    model = tuned_model(options.model)
    by_batch = [gradient_ms(model, batch, options.seconds) for batch in BATCHES]
    return {"one": by_batch[0], "stream": min(by_batch)}


def compiled_gradient_time(options):
    return {"one": gradient_ms(torch.compile(tuned_model(options.model)), 1, 4 * options.seconds)}


def openvino_times(options):
    """It gets the faster of one request on all threads at its best batch, and a request for each thread."""
    import openvino

    core = openvino.Core()

    def each_image(hint, batch):
        model = core.read_model(options.model)
        model.reshape([batch, 3, 224, 224])
        settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": options.threads}
        settings |= {"NUM_STREAMS": options.threads} if hint == "THROUGHPUT" else {}
        requests = openvino.AsyncInferQueue(
            core.compile_model(model, "CPU", {"PERFORMANCE_HINT": hint, **settings})
        )
        images = numpy.random.rand(batch, 3, 224, 224).astype(numpy.float32)
        count = 8 * options.threads if hint == "THROUGHPUT" else 1

        def work():
            for _ in range(count):
                requests.start_async(images, share_inputs=True)
            requests.wait_all()

        return median_ms(work, options.seconds) / count / batch

    return {"stream": min(each_image("THROUGHPUT", 1), *(each_image("LATENCY", batch) for batch in (1, 4)))}


def forward_times(options):
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = options.threads
    session = onnxruntime.InferenceSession(options.model, settings)

    def each_image(batch):
        images = numpy.random.rand(batch, 3, 224, 224).astype(numpy.float32)
        return median_ms(lambda: session.run(None, {"x": images}), options.seconds) / batch

    return {"stream": min(map(each_image, BATCHES))}


def photo_batches(options):
    images, labels = photos(options.data, options.limit)
    return list(zip(images.split(CURVE_BATCH), labels.split(CURVE_BATCH), strict=True))


def auto_attack(options):
    from pyautoattack import AutoAttack

    model = digit_net(options.model)
    images, labels = digits(options.data, options.limit)
    attack = AutoAttack(model, norm=options.norm, eps=options.values[0], seed=0)
    adversarial, _ = attack.run_standard_evaluation(images, labels, batch_size=options.limit)
    return {"accuracy": (model(adversarial).argmax(1) == labels).float().mean().item()}


def sparse_attack(options):
    # The library imports its plotting client, which these attacks never call.
    sys.modules["visdom"] = mock.Mock()
    from adv_lib.attacks import pdpgd, sigma_zero

    model = digit_net(options.model)
    images, labels = digits(options.data, options.limit)
    right = model(images).argmax(1) == labels
    images, labels = images[right], labels[right]
    order = 1 if options.job == "pdpgd" else 0
    adversarial = pdpgd(model, images, labels, norm=1) if order == 1 else sigma_zero(model, images, labels)
    distances = (adversarial - images).flatten(1).norm(p=order, dim=1)
    distances[model(adversarial).argmax(1) == labels] = torch.inf
    return {"median": statistics.median(distances.tolist())}


def attack_curve(options):
    import foolbox

    model = foolbox.PyTorchModel(mobilenet(options.model), (0, 1), preprocessing={"mean": 0.5, "std": 0.5})
    attack = foolbox.attacks.FGSM() if options.job == "fgsm" else foolbox.attacks.LinfPGD()
    broken = [attack(model, *batch, epsilons=options.values)[2] for batch in photo_batches(options)]
    broken = torch.cat(broken, 1)
    return {"accuracy": (~broken & ~broken[0]).float().mean(1).tolist()}


@torch.inference_mode()
def noise_curve(options):
    model = mobilenet(options.model)
    batches = [(2 * images - 1, labels) for images, labels in photo_batches(options)]
    kernels = [(layer.weight, layer.weight.clone()) for layer in model if isinstance(layer, nn.Conv2d)]

    def trial(level):
        for weight, clean in kernels:
            weight.copy_(clean + level * clean.square().mean().sqrt() * torch.randn_like(clean))
        return (
            torch.cat([model(images).argmax(1) == labels for images, labels in batches]).float().mean().item()
        )

    return {"trials": [[trial(level) for _ in range(options.trials)] for level in options.values]}


@torch.inference_mode()
def layer_sensitivity(options):
    model = mobilenet(options.model)
    batches = [(2 * images - 1, labels) for images, labels in photo_batches(options)]

    def trial(weight):
        clean = weight.clone()
        weight += options.values[0] * clean.square().mean().sqrt() * torch.randn_like(clean)
        right = torch.cat([model(images).argmax(1) == labels for images, labels in batches])
        weight.copy_(clean)
        return right.float().mean().item()

    kernels = [layer.weight for layer in model if isinstance(layer, nn.Conv2d)]
    return {"trials": [[trial(weight) for _ in range(options.trials)] for weight in kernels]}


def steepest_bit(levels, gradient):
    """Returns the flat index and the bit whose flip has the greatest product of gradient and change."""
    gains = [(gradient * ((levels ^ mask).float() - levels)).flatten().max(0) for mask in INT8_BITS]
    bit = max(range(len(gains)), key=lambda each: gains[each].values)
    return gains[bit].indices.item(), bit


def bit_search(options):
    """`values` has the number of samples that the loss is taken on, and the number of flips."""
    import timm

    model = timm.create_model(options.model, pretrained=True).eval().requires_grad_(False)
    images, labels = photos(options.data, options.limit)
    mean, deviation = (torch.tensor(model.pretrained_cfg[key])[:, None, None] for key in ("mean", "std"))
    images = (images - mean) / deviation
    searched, count = map(int, options.values)
    batches = list(
        zip(images[:searched].split(CURVE_BATCH), labels[:searched].split(CURVE_BATCH), strict=True)
    )
    kernels = {name: weight for name, weight in model.named_parameters() if weight.dim() > 1}
    steps = {name: weight.abs().max() / 127 for name, weight in kernels.items()}
    levels = {name: (weight / steps[name]).round().to(torch.int8) for name, weight in kernels.items()}
    for name, weight in kernels.items():
        weight.copy_(levels[name] * steps[name]).requires_grad_()

    def losses():
        return (
            nn.functional.cross_entropy(model(part), classes, reduction="sum") for part, classes in batches
        )

    @torch.no_grad()
    def flip(name, index, bit):
        levels[name].view(-1)[index] ^= INT8_BITS[bit]
        kernels[name].view(-1)[index] = levels[name].view(-1)[index] * steps[name]

    @torch.no_grad()
    def loss_with(candidate):
        flip(*candidate)
        loss = sum(losses())
        flip(*candidate)
        return loss

    @torch.no_grad()
    def accuracy():
        answers = torch.cat([model(part).argmax(1) for part in images.split(CURVE_BATCH)])
        return (answers == labels).double().mean().item()

    report = {"clean_accuracy": accuracy(), "flips": []}
    for _ in range(count):
        model.zero_grad()
        for loss in losses():
            loss.backward()
        candidates = [(name, *steepest_bit(levels[name], weight.grad)) for name, weight in kernels.items()]
        name, index, bit = max(candidates, key=loss_with)
        flip(name, index, bit)
        report["flips"].append({"tensor": name, "index": index, "bit": bit, "accuracy": accuracy()})
    return report


def bounds(options, method):
    """auto_LiRPA's least margin of each digit, one digit at a time."""
    from auto_LiRPA import BoundedModule, BoundedTensor, PerturbationLpNorm

    pixels, labels = digits(options.data, options.limit)
    # It can't follow a ReLU that works in place, and takes scaled pixels, as in its own examples.
    layers = [
        torch.nn.ReLU() if isinstance(each, torch.nn.ReLU) else each for each in digit_net(options.model)
    ]
    scale = layers.pop(0)
    model = BoundedModule(torch.nn.Sequential(*layers).eval(), pixels[:1])
    eps = options.values[0]
    margins = []
    start = time.perf_counter()
    for image, label in zip(pixels.split(1), labels, strict=True):
        box = PerturbationLpNorm(x_L=scale((image - eps).clamp(0, 1)), x_U=scale((image + eps).clamp(0, 1)))
        rows = torch.eye(10)
        differences = (rows[label] - rows[torch.arange(10) != label])[None]
        lower, _ = model.compute_bounds(
            x=(BoundedTensor(scale(image), box),), C=differences, method=method, bound_upper=False
        )
        margins.append(lower.min().item())
    return {"margins": margins, "seconds": time.perf_counter() - start}


JOBS = {
    "crown": lambda options: bounds(options, "CROWN"),
    "alpha": lambda options: bounds(options, "alpha-CROWN"),
    "gradient": gradient_times,
    "forward": forward_times,
    "openvino": openvino_times,
    "compiled": compiled_gradient_time,
    "fgsm": attack_curve,
    "pgd": attack_curve,
    "autoattack": auto_attack,
    "sigma-zero": sparse_attack,
    "pdpgd": sparse_attack,
    "noise": noise_curve,
    "layers": layer_sensitivity,
    "bits": bit_search,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("--model", required=True)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--limit", type=int)
    parser.add_argument("--values", type=lambda text: [float(part) for part in text.split(",")])
    parser.add_argument("--norm", default="Linf")
    parser.add_argument("--trials", type=int)
    parser.add_argument("--seconds", type=float, default=0.4)
    parser.add_argument("--threads", type=int, required=True)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(0)
    print(json.dumps(JOBS[arguments.job](arguments)))
