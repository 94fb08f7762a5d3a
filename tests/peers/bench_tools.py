"""What the parts of the benchmark share: running both sides by turns, and printing a row."""

import json
import os
import subprocess
import sys
import time
from collections import namedtuple
from pathlib import Path
from statistics import median

import torch
import torchvision
from check_families import agrees, compare
from common import export, with_lively_weights
from runner import ROOT

THREADS = len(os.sched_getaffinity(0))
CLI = ROOT / "build/bin/jostle-cli"
PEER = Path(__file__).with_name("peer.py")

Run = namedtuple("Run", "json seconds")


def run(*command):
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True)
    return Run(json.loads(done.stdout), time.perf_counter() - start)


def ours(*arguments):
    return run(CLI, *arguments, "--threads", THREADS, "--json")


def theirs(*arguments):
    return run(sys.executable, "-W", "ignore", PEER, *arguments, "--threads", THREADS)


def by_turns(rounds, *jobs):
    """Each job's runs. Taking turns spreads the machine's changes of pace over all of them."""
    return list(zip(*[[job() for job in jobs] for _ in range(rounds)], strict=True))


def middle(runs, key):
    return median(each.json[key] for each in runs)


def listed(values):
    return ",".join(map(str, values))


def show(work, own, other, result, target, met):
    print(f"| {work} | {own} | {other} | {result} | {target}{'' if met else ', MISSED'} |", flush=True)


def show_ratio(work, own, peer, other, unit, target=None):
    goal = "none" if target is None else f"{target}×"
    show(
        work,
        f"{own:.3g} {unit}",
        f"{peer} {other:.3g} {unit}",
        f"{other / own:.2f}×",
        goal,
        other / own >= (target or 0),
    )


def require(condition, what):
    if not condition:
        sys.exit(f"The answers differ: {what}")


def imagenet_model(name, folder):
    """Speed doesn't depend on what a model has learnt, so its weights are random."""
    torch.manual_seed(0)
    model = with_lively_weights(torchvision.models.get_model(name), 224)
    torch.save(model, folder / f"{name}.pt")
    free_batch = {"input_names": ["x"], "dynamic_axes": {"x": {0: "N"}}}
    # Batch norm stays in the file, as it does in a model whose weights are to be perturbed by name.
    path = export(model, 224, folder / f"{name}.onnx", dynamo=False, do_constant_folding=False, **free_batch)
    require(agrees(*compare(model, 224, path)), f"{name} against PyTorch")
    return path
