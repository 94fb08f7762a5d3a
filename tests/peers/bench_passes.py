"""The benchmark's parts about single passes of ImageNet models."""

from bench_tools import CLI, by_turns, imagenet_model, middle, ours, run, show, show_ratio, theirs

# Each has its targets for the gradient of one image, that of a stream, and the forward pass of a stream.
MODELS = [
    ("mobilenet_v2", "MobileNetV2", 2.6, 3.5, 1.5),
    ("efficientnet_b0", "EfficientNet-B0", 2.4, 2.3, 1.2),
    ("resnet18", "ResNet-18", 2.4, 2, 1.7),
    ("resnet50", "ResNet-50", 2.2, 1.7, 1.15),
]


def own_passes(path, *flags):
    return ours("bench", "--model", path, "--seconds", 0.6, *flags)


def passes(options, folder):
    for name, title, one, stream, forward in MODELS:
        path = imagenet_model(name, folder)
        fp32, pytorch, runtime, openvino, bf16 = by_turns(
            options.rounds,
            lambda path=path: own_passes(path),
            lambda path=path: theirs("gradient", "--model", path.with_suffix(".pt")),
            lambda path=path: theirs("forward", "--model", path),
            lambda path=path: theirs("openvino", "--model", path),
            lambda path=path: own_passes(path, "--precision", "bf16"),
        )
        alone, streamed = middle(fp32, "gradient_ms"), middle(fp32, "gradient_ms_per_image")
        show_ratio(f"{title} gradient, one image", alone, "PyTorch tuned", middle(pytorch, "one"), "ms", one)
        show_ratio(
            f"{title} gradient, a stream", streamed, "PyTorch tuned", middle(pytorch, "stream"), "ms", stream
        )
        own = middle(fp32, "forward_ms_per_image")
        for peer, runs in [("ONNX Runtime", runtime), ("OpenVINO", openvino)]:
            show_ratio(f"{title} forward, a stream", own, peer, middle(runs, "stream"), "ms", forward)
        if bf16[0].json["settings"]["precision"] == "bf16":
            reduced = middle(bf16, "gradient_ms_per_image")
            target = 1.7 if name == "resnet18" else 1
            show_ratio(f"{title} gradient in bf16, a stream", reduced, "fp32", streamed, "ms", target)


def compiled(_, folder):
    """One round, since PyTorch takes about a minute to compile each model."""
    for name, title, *_ in MODELS:
        path = imagenet_model(name, folder)
        other = theirs("compiled", "--model", path.with_suffix(".pt")).json["one"]
        own = own_passes(path).json["gradient_ms"]
        show_ratio(f"{title} gradient, one image", own, "torch.compile", other, "ms")


def transformer(_, folder):
    model = "hub:google/vit-base-patch16-224"
    run(
        "time",
        "-f",
        "%M",
        "-o",
        folder / "peak",
        CLI,
        "attack",
        "--model",
        model,
        "--explain",
        "gradcam",
        "--json",
    )
    peak = int((folder / "peak").read_text()) * 1024 / 1e9
    show(
        "ViT-B/16, an attack with Grad-CAM, peak memory", f"{peak:.2f} GB", "", "", "under 1.3 GB", peak < 1.3
    )
