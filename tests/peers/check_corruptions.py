"""Compares Jostle's corruptions with those of imagecorruptions, on the MobileNet and its photos."""

import argparse
import csv
import json
import math
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import imagecorruptions
import numpy
import onnxruntime
from PIL import Image
from runner import jostle

MODEL = "onnx/imagenet_mobilenet_v1_025.onnx"
WITHOUT_DRAWS = {"defocus_blur", "zoom_blur", "brightness", "contrast", "pixelate", "jpeg_compression"}
# The package shuffles each pixel in Python, which takes about a second an image.
GLASS_PHOTOS = 40


@cache
def read_set(folder, limit):
    with open(folder / "labels.csv", newline="") as table:
        rows = list(csv.DictReader(table))[:limit]
    pixels = numpy.stack([Image.open(folder / row["file"]).convert("RGB") for row in rows])
    return pixels, numpy.array([int(row["label"]) for row in rows])


@cache
def session_of(model):
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, settings)


def theirs(corpus, limit, name, severity):
    """Returns the corrupted photos, and how many of them the model gets right."""
    warnings.simplefilter("ignore")
    numpy.random.seed(severity)
    photos, labels = read_set(corpus / "sets/photos", limit)
    corrupted = numpy.stack([imagecorruptions.corrupt(photo, severity, name) for photo in photos])
    session = session_of(corpus / MODEL)
    inputs = corrupted.astype(numpy.float32).transpose(0, 3, 1, 2)[:, None] / 127.5 - 1
    answers = [session.run(None, {session.get_inputs()[0].name: each})[0].argmax() for each in inputs]
    return corrupted, int((answers == labels).sum())


def ours(corpus, limit, name, severity):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "set"
        flags = ["--model", corpus / MODEL, "--preprocess", "symmetric", "--data", corpus / "sets/photos"]
        wanted = ["--limit", limit, "--corruption", name.replace("_", "-"), "--severity", severity]
        accuracy = jostle("corrupt", *flags, *wanted, "--out", folder)["mean_accuracy"]
        images = [Image.open(path).convert("RGB") for path in sorted(folder.glob("*.png"))]
        return numpy.stack(images), round(accuracy * limit)


def agrees(corpus, limit, name, severity):
    clean = read_set(corpus / "sets/photos", limit)[0].astype(int)
    own_images, own_right = ours(corpus, limit, name, severity)
    other_images, other_right = theirs(corpus, limit, name, severity)
    change = abs(own_images - clean).mean() / abs(other_images - clean).mean()
    verdict = f"right {own_right:3} against {other_right:3}   mean change × {change:.3f}"
    if name in WITHOUT_DRAWS:
        farthest = abs(own_images.astype(int) - other_images).max()
        verdict += f"   levels apart at most {farthest}"
        holds = abs(own_right - other_right) <= 3 and farthest <= 1
    else:
        # Two independent counts of rare events differ with a variance of their sum.
        holds = abs(own_right - other_right) <= 2 * math.sqrt(own_right + other_right)
    # Jostle draws its own frost, so that row is only shown.
    holds = name == "frost" or (holds and abs(change - 1) <= 0.05)
    print(f"{name:18}{severity}   {verdict}{'' if holds else '   DIFFERS'}", flush=True)
    return holds


def count_right(cell):
    return theirs(*cell)[1]


def profile(options):
    """Prints the package's whole profile for the benchmark, with a process on each core."""
    cells = [(options.corpus, options.limit, name, level) for name in options.names for level in range(1, 6)]
    with ProcessPoolExecutor(options.profile_on) as pool:
        right = sum(pool.map(count_right, cells))
    print(json.dumps({"mean_accuracy": right / (len(cells) * options.limit)}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("names", nargs="*", default=imagecorruptions.get_corruption_names())
    parser.add_argument("--limit", type=int, default=200)
    parser.add_argument(
        "--severities", type=int, nargs="+", default=[2, 3, 4], help="the corpus test has 1 and 5"
    )
    parser.add_argument(
        "--profile-on", type=int, metavar="CORES", help="only run the package's whole profile"
    )
    options = parser.parse_args()
    if options.profile_on:
        profile(options)
        sys.exit()
    results = []
    for name in options.names:
        limit = min(options.limit, GLASS_PHOTOS) if name == "glass_blur" else options.limit
        results += [agrees(options.corpus, limit, name, severity) for severity in options.severities]
    sys.exit(not all(results))
