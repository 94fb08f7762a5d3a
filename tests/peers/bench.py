"""Times Jostle and its peers by turns, checks that their answers agree, and prints medians and ratios."""

import argparse
import importlib.util
import math
import os
import sys
import tempfile
from pathlib import Path
from statistics import mean, median, variance

import numpy
import torch
from bench_desktop import crowded, sliders
from bench_passes import compiled, passes, transformer
from bench_tools import (
    CLI,
    PEER,
    THREADS,
    by_turns,
    listed,
    middle,
    ours,
    require,
    run,
    show,
    show_ratio,
    theirs,
)
from runner import ROOT
from torch_models import MNIST_MEAN, MNIST_STD

EPS = [0, 5e-5, 1e-4, 2e-4, 3e-4, 5e-4, 8e-4, 1e-3, 1.5e-3, 2e-3, 1 / 255, 2 / 255]
NOISE_LEVELS = [0.005, 0.01, 0.02, 0.03, 0.05]
NOISE_TRIALS = 5
DIGIT_SCALING = ["--mean", MNIST_MEAN, "--std", MNIST_STD]
FASHION = Path("/usr/share/datasets/fashion-mnist")


def cpu_ticks():
    """Ticks of work so far, and ticks in which a virtual machine's host ran something else."""
    user, nice, system, _, _, _, _, stolen = map(int, Path("/proc/stat").read_text().split()[1:9])
    return numpy.array([user + nice + system, stolen])


def photo_flags(options):
    model, photos = options.corpus / "onnx/imagenet_mobilenet_v1_025.onnx", options.corpus / "sets/photos"
    return ["--model", model, "--data", photos, "--limit", options.limit]


def attack_curve(options, attack, rounds, target, check):
    flags = photo_flags(options)
    own, other = by_turns(
        rounds,
        lambda: ours("curve", *flags, "--preprocess", "symmetric", "--attack", attack, "--eps", listed(EPS)),
        lambda: theirs(attack, *flags, "--values", listed(EPS)),
    )
    pairs = zip(own[0].json["points"], other[0].json["accuracy"], strict=True)
    gaps = [point["accuracy"] - accuracy for point, accuracy in pairs]
    require(all(map(check, gaps)), f"{attack} accuracy less Foolbox's: {gaps}")
    seconds = [median(each.seconds for each in runs) for runs in (own, other)]
    show_ratio(
        f"{attack.upper()} curve, {options.limit} photos", seconds[0], "Foolbox", seconds[1], "s", target
    )


def fgsm(options, _):
    attack_curve(options, "fgsm", min(options.rounds, 2), 30, lambda gap: abs(gap) <= 0.01 + 1e-6)


def pgd(options, _):
    attack_curve(options, "pgd", 1, 120, lambda gap: gap <= 0.005 + 1e-6)


def digit_flags(options, limit):
    model, digits = options.corpus / "onnx/mnist_convsmall_pgd.onnx", options.corpus / "sets/mnist"
    return ["--model", model, "--data", digits, "--limit", limit]


def autoattack(options, _):
    flags = digit_flags(options, 500)
    own = ours("curve", *flags, *DIGIT_SCALING, "--attack", "autoattack", "--eps", 0.15)
    other = theirs("autoattack", *flags, "--values", 0.15)
    left = own.json["points"][0]["accuracy"], other.json["accuracy"]
    require(abs(left[0] - left[1]) <= 0.01 + 1e-6, f"AutoAttack leaves {left}")
    show_ratio("AutoAttack, 500 digits", own.seconds, "the reference", other.seconds, "s", 6)


def certificates(options, _):
    """Both sides have one thread. Jostle's time is that of its whole process."""
    if importlib.util.find_spec("auto_LiRPA") is None:
        print(
            "Skipped the bounds: put auto_LiRPA 0.7 on PYTHONPATH. PyPI has no such release.", file=sys.stderr
        )
    else:
        for method, title, limit in [("crown", "CROWN", 300), ("alpha", "α-CROWN", 12)]:
            flags = [*digit_flags(options, limit), "--threads", 1]
            own = run(CLI, "certify", *flags, *DIGIT_SCALING, "--method", method, "--eps", 0.1, "--json")
            other = run(sys.executable, "-W", "ignore", PEER, method, *flags, "--values", 0.1)
            counts = (
                sum(image["margins"][0] > 0 for image in own.json["images"]),
                sum(margin > 0 for margin in other.json["margins"]),
            )
            require(counts[0] >= counts[1] - 1, f"{title} proves {counts}")
            times = 1000 * own.seconds / limit, 1000 * other.json["seconds"] / limit
            show_ratio(f"{title}, one digit", times[0], "auto_LiRPA", times[1], "ms", 8)
    flags = digit_flags(options, 200)
    own = ours("curve", *flags, *DIGIT_SCALING, "--attack", "autoattack", "--eps", 0.1)
    other = theirs("autoattack", *flags, "--values", 0.1)
    left = own.json["points"][0]["accuracy"], other.json["accuracy"]
    require(abs(left[0] - left[1]) <= 0.01 + 1e-6, f"AutoAttack leaves {left}")
    show_ratio("AutoAttack at 0.1, 200 digits", own.seconds, "the reference", other.seconds, "s", 20)


def branching(options, _):
    for name, eps, limit, target in [("pgd", 0.1, 100, 95), ("standard", 0.12, 1000, 599)]:
        model = options.corpus / f"onnx/mnist_convsmall_{name}.onnx"
        flags = ["--model", model, "--data", options.corpus / "sets/mnist", "--limit", limit, *DIGIT_SCALING]
        point = ours("certify", *flags, "--eps", eps, "--timeout", 5).json["points"][0]
        proven, broken = round(limit * point["certified"]), round(limit * point["broken"])
        work = f"Branch and bound, {name} model at {eps}"
        show(work, f"{proven} of {limit}", f"attacks leave {limit - broken}", "", target, proven >= target)


def sparse(options, _):
    count = min(options.limit, 100)
    flags = digit_flags(options, count)
    for attack, title, is_near in [
        ("sigma-zero", "σ-zero", lambda own, other: abs(own - other) <= 1),
        ("pdpgd", "PDPGD", lambda own, other: abs(own / other - 1) <= 0.03),
    ]:
        own = ours("curve", *flags, *DIGIT_SCALING, "--attack", attack, "--eps", 10)
        other = theirs(attack, *flags)
        medians = own.json["median_distance"], other.json["median"]
        require(is_near(*medians), f"the medians of {title} are {medians}")
        show_ratio(f"{title}, {count} digits", own.seconds, "adversarial-library", other.seconds, "s", 4)

    own = ours("curve", *flags, *DIGIT_SCALING, "--attack", "autoattack", "--norm", "l1", "--eps", 10)
    other = theirs("autoattack", *flags, "--norm", "L1", "--values", 10)
    left = own.json["points"][0]["accuracy"], other.json["accuracy"]
    require(left[0] <= left[1] + 0.02 + 1e-6, f"AutoAttack in L1 leaves {left}")
    show_ratio(f"AutoAttack in L1, {count} digits", own.seconds, "the reference", other.seconds, "s", 4)


def noise(options, _):
    flags = [*photo_flags(options), "--trials", NOISE_TRIALS]
    own, other = by_turns(
        min(options.rounds, 2),
        lambda: ours("noise", *flags, "--preprocess", "symmetric", "--level", listed(NOISE_LEVELS)),
        lambda: theirs("noise", *flags, "--values", listed(NOISE_LEVELS)),
    )
    for point, trials in zip(own[0].json["points"], other[0].json["trials"], strict=True):
        error = math.sqrt((variance(point["trials"]) + variance(trials)) / NOISE_TRIALS)
        require(
            abs(point["accuracy"] - mean(trials)) <= 4 * error + 1 / options.limit,
            f"noise at {point['level']}",
        )
    seconds = [median(each.seconds for each in runs) for runs in (own, other)]
    show_ratio(f"Noise curve, {options.limit} photos", seconds[0], "PyTorch loop", seconds[1], "s", 4)


def layers(options, _):
    level, trials = 0.1, 3
    flags = [*photo_flags(options), "--trials", trials]
    own = ours("layers", *flags, "--preprocess", "symmetric", "--level", level)
    other = theirs("layers", *flags, "--values", level)
    pairs = list(zip(own.json["tensors"], other.json["trials"], strict=True))
    # Three trials say little about one tensor, so the gaps are judged together.
    gaps = sum((tensor["accuracy"] - mean(each)) ** 2 for tensor, each in pairs)
    expected = sum((tensor["std"] ** 2 + variance(each)) / trials for tensor, each in pairs)
    require(gaps <= 4 * expected, "layer sensitivity")
    show_ratio(
        f"Layer sensitivity, {options.limit} photos", own.seconds, "PyTorch loop", other.seconds, "s", 6
    )


def bits(options, _):
    """Half of the usual samples and photos keep PyTorch's part near a minute."""
    model, searched, flips = "timm/resnet18.a1_in1k", 64, 2
    flags = ["--data", options.corpus / "sets/photos", "--limit", min(options.limit, 100)]
    search = ["--search-samples", searched, "--most", flips, "--until", 0, "--trials", 0]
    ours("inspect", "--model", f"hub:{model}")  # This downloads it.
    own = ours("bits", "--model", f"hub:{model}", *flags, *search)
    other = theirs("bits", "--model", f"hf_hub:{model}", *flags, "--values", listed([searched, flips]))
    for flip, expected in zip(own.json["flips"], other.json["flips"], strict=True):
        require(expected.items() <= flip.items(), f"the flip {flip} against {expected}")
    show_ratio(f"Worst bits of ResNet-18, {flips} flips", own.seconds, "PyTorch loop", other.seconds, "s", 3)


def corruptions(options, _):
    # The package takes some five seconds for the profile of each photo.
    limit = min(options.limit, 16)
    own = ours("corrupt", *photo_flags(options), "--preprocess", "symmetric", "--limit", limit)
    script = Path(__file__).with_name("check_corruptions.py")
    other = run(
        options.corruptions_python,
        "-W",
        "ignore",
        script,
        options.corpus,
        "--limit",
        limit,
        "--profile-on",
        THREADS,
    )
    means = own.json["mean_accuracy"], other.json["mean_accuracy"]
    # At most the 45 random cells of 75 differ, each as two independent shares do.
    require(
        abs(means[0] - means[1]) <= 3 * math.sqrt(45 * 0.5 / limit) / 75, f"the profiles' means are {means}"
    )
    show_ratio(f"Corruption profile, {limit} photos", own.seconds, "imagecorruptions", other.seconds, "s", 10)


def memory(options, folder):
    photos = options.corpus / "sets/photos"
    header, *rows = (photos / "labels.csv").read_text().splitlines()
    (folder / "many").mkdir()
    for copy in range(10):
        (folder / f"many/{copy}").symlink_to(photos)
    lines = [f"{copy}/{row}" for copy in range(10) for row in rows]
    (folder / "many/labels.csv").write_text("\n".join([header, *lines]))

    def curve(attack, *flags):
        command = [
            CLI,
            "curve",
            *photo_flags(options),
            "--preprocess",
            "symmetric",
            "--eps",
            listed(EPS),
            "--json",
        ]
        measured = run("time", "-f", "%M", "-o", folder / "peak", *command, "--attack", attack, *flags)
        return measured.seconds, int((folder / "peak").read_text()) / 1024

    _, peak = curve("pgd")
    show("PGD curve, peak memory", f"{peak:.0f} MiB", "", "", "under 400 MiB", peak < 400)
    budget = 64
    few = curve("fgsm", "--cache-mb", budget)
    many = curve("fgsm", "--cache-mb", budget, "--data", folder / "many", "--limit", 10 * options.limit)
    growth = many[0] / few[0]
    work = "FGSM curve on ten times the photos"
    show(
        f"{work}, time", f"{many[0]:.3g} s", f"{few[0]:.3g} s", f"{growth:.1f}×", "at most 10×", growth <= 10
    )
    added = many[1] - few[1]
    show(
        f"{work}, memory",
        f"{many[1]:.0f} MiB",
        f"{few[1]:.0f} MiB",
        f"+{added:.0f} MiB",
        f"the {budget} MiB cache",
        added <= budget,
    )


def lenet_flags(options):
    return ["--model", options.corpus / "onnx/lenet_untrained.onnx", "--data", FASHION]


def federate_lenet(options, *flags):
    recipe = ["--preprocess", "unit", "--batch", 64, "--lr", 0.01, "--momentum", 0.9, "--weight-decay", 1e-5]
    return [CLI, "federate", *lenet_flags(options), *recipe, *flags, "--threads", THREADS, "--json"]


def accuracies(result):
    return [next(iter(each["heads"].values()))["accuracy"] for each in result["rounds"]]


def federate(options, folder):
    length = ["--rounds", 3, "--epochs", 2]
    script = Path(__file__).with_name("federated_peer.py")

    def peer(job):
        return run(
            sys.executable, "-W", "ignore", script, job, *lenet_flags(options), *length, "--threads", THREADS
        )

    def own_run():
        (folder / "state").unlink(missing_ok=True)
        return run(*federate_lenet(options, *length, "--checkpoint", folder / "state"))

    own, *others = by_turns(options.rounds, own_run, lambda: peer("loop"), lambda: peer("flower"))
    for title, other in zip(("PyTorch loop", "Flower's simulation"), others, strict=True):
        reached = accuracies(own[0].json)[-1], other[0].json["accuracy"]
        require(abs(reached[0] - reached[1]) < 0.03, f"FedAvg reaches {reached} against {title}")
        speed, theirs_speed = middle(own, "samples_per_second"), middle(other, "samples_per_second")
        ratio = speed / theirs_speed
        show(
            "FedAvg of LeNet",
            f"{speed:,.0f} samples/s",
            f"{title} {theirs_speed:,.0f}",
            f"{ratio:.2f}×",
            "4×",
            ratio >= 4,
        )

    def peak(clients):
        flags = ["--rounds", 1, "--clients", clients, "--checkpoint", folder / f"state{clients}"]
        run("time", "-f", "%M", "-o", folder / "peak", *federate_lenet(options, *flags))
        return int((folder / "peak").read_text()) / 1024

    few, many = peak(10), peak(1000)
    show(
        "FedAvg with 1,000 clients, peak memory",
        f"{many:.0f} MiB",
        f"10 clients {few:.0f} MiB",
        f"{many - few:+.0f} MiB",
        "under +17 MiB, a tenth of their weights",
        many - few < 17,
    )


def published(options, folder):
    for partition, expected in [("iid", 0.8923), ("dirichlet:0.5", 0.8809)]:
        flags = ["--rounds", 50, "--epochs", 10, "--partition", partition, "--checkpoint", folder / partition]
        best = max(accuracies(run(*federate_lenet(options, *flags)).json))
        gap = 100 * (best - expected)
        show(
            f"Fashion-MNIST, {partition}",
            f"{best:.2%}",
            f"published {expected:.2%}",
            f"{gap:+.2f} points",
            "within 1.5",
            abs(gap) <= 1.5,
        )


def on_ranks(count, program, *arguments):
    as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    local = ["--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--use-hwthread-cpus"]
    return run("mpirun", *as_root, *local, "-n", count, ROOT / "build" / program, *arguments)


def ranks(options, folder):
    def job(count, *flags):
        return on_ranks(count, "bin/jostle-mpi", *flags, "--threads", 1, "--json")

    def scale(title, flags, key, rounds, target=None):
        one, two = by_turns(rounds, lambda: job(1, *flags), lambda: job(2, *flags))
        require(one[0].json[key] == two[0].json[key], f"{title} on one rank and on two")
        seconds = [median(each.seconds for each in runs) for runs in (two, one)]
        show_ratio(f"{title}, two ranks", seconds[0], "one rank", seconds[1], "s", target)
        return seconds[1]

    attack = ["curve", "--model", "sample:fashion-robust", "--attack", "autoattack", "--eps", 0.1]
    # Enough images for over a minute on this machine.
    few = 20
    pace = job(1, *attack, "--limit", few, "--journal", folder / "attack").json["seconds"] / few
    images = min(math.ceil(85 / pace), 1000)
    flags = [*attack, "--limit", images]
    alone = scale(f"AutoAttack, {images} images", flags, "points", min(options.rounds, 2), 1.8)
    show("That job on one rank", f"{alone:.0f} s", "", "", "a minute or more", alone >= 60)
    noisy = ["noise", "--level", listed(NOISE_LEVELS), "--trials", 60]
    scale("Noise sweep", noisy, "points", 1)
    scale("FedAvg, 10 clients", ["federate", "--rounds", 20], "rounds", 1)

    idle = median(job(2, "curve", "--limit", 2, "--eps", 0).seconds for _ in range(3))
    letters = on_ranks(2, "test-bin/letters_bench", folder / "letters").json
    for work, cost in [
        ("Start and end of a job", f"{idle:.2f} s"),
        ("A worker's wait for its next unit", f"{1e3 * letters['wait']:.2f} ms"),
        ("The leader's time for a request", f"{1e6 * letters['each']:.1f} µs"),
        ("Weights between two ranks", f"{letters['bytes_per_second'] / 1e9:.2f} GB/s"),
        ("An image's result, as journalled", f"{(folder / 'attack').stat().st_size / few:.0f} bytes"),
    ]:
        show(work, cost, "", "", "none", True)


PARTS = {
    part.__name__: part
    for part in (
        passes,
        compiled,
        transformer,
        sliders,
        crowded,
        fgsm,
        noise,
        layers,
        bits,
        corruptions,
        memory,
        autoattack,
        certificates,
        branching,
        sparse,
        pgd,
        federate,
        ranks,
        published,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--limit", type=int, default=200, help="photos in the curves")
    parser.add_argument("--corpus", type=Path, default=os.environ.get("JOSTLE_CORPUS"))
    parser.add_argument("--corruptions-python", default=sys.executable, help="one that has imagecorruptions")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(unknown)}")
    # Some machines pin OpenBLAS to an old kernel, which would slow the peers unfairly.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    print(f"{THREADS} threads, PyTorch {torch.__version__}\n")
    print("| Work | Jostle | Against | Result | Target |\n|---|---|---|---|---|")
    for chosen in arguments.parts or PARTS:
        if arguments.corpus is None and chosen not in (
            "passes",
            "compiled",
            "transformer",
            "sliders",
            "crowded",
            "ranks",
        ):
            print(
                f"Skipped {chosen}: set JOSTLE_CORPUS to the folder of public models and photos.",
                file=sys.stderr,
            )
            continue
        before = cpu_ticks()
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[chosen](arguments, Path(scratch))
        worked, stolen = cpu_ticks() - before
        if stolen > 0.02 * worked:
            print(
                f"The host took {stolen / (worked + stolen):.0%} of the cores' time during {chosen}.",
                file=sys.stderr,
            )
