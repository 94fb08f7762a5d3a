"""The benchmark's parts about the window, and about sharing the machine with other programs."""

import struct
import subprocess
import sys
from contextlib import contextmanager
from statistics import median

import numpy
from bench_tools import CLI, THREADS, by_turns, imagenet_model, run, show
from PIL import Image
from runner import ROOT

FRAME_MS = 1000 / 60


def slider_command(folder):
    (folder / "pictures").mkdir()
    for index in range(300):
        pixels = numpy.random.default_rng(index).integers(0, 256, (224, 224, 3), numpy.uint8)
        Image.fromarray(pixels).save(folder / f"pictures/{index}.png")
    program = ROOT / "build/test-bin/slider_bench"
    model = imagenet_model("mobilenet_v2", folder)
    many = folder / "many-images-idx3-ubyte"
    many.write_bytes(
        struct.pack(">4I", 0x803, 10_000, 28, 28) + numpy.random.default_rng(0).bytes(10_000 * 784)
    )
    return ["xvfb-run", "-a", "-s", "-screen 0 1280x720x24", program, model, folder / "pictures", many]


def sliders(_, folder):
    times = run(*slider_command(folder)).json
    forward = times["forward"]
    for key, title, frames in [("eps", "FGSM slider", 0.5), ("noise", "Noise slider", 1)]:
        calm, busy = times[key], times[f"{key}_busy"]
        extra, allowed = calm - forward, frames * FRAME_MS
        show(
            f"{title}, move to frame",
            f"{calm:.1f} ms",
            f"forward pass {forward:.1f} ms",
            f"+{extra:.1f} ms",
            f"+{allowed:.1f} ms",
            extra <= allowed,
        )
        show(
            f"{title}, during curves",
            f"{busy:.1f} ms",
            f"without {calm:.1f} ms",
            f"{busy / calm:.2f}×",
            "at most 2×",
            busy <= 2 * calm,
        )
    edit, slider = times["edit"], times["weights_slider"]
    show(
        "An edited weight, to its prediction",
        f"{edit:.1f} ms",
        f"noise slider {slider:.1f} ms",
        f"{edit / slider:.2f}×",
        "at most 1×",
        edit <= slider,
    )
    slowest, frame = max(times["corruptions"].items(), key=lambda each: each[1])
    show(
        f"Slowest corruption slider ({slowest})",
        f"{frame:.1f} ms",
        "",
        "",
        "30 frames a second",
        frame <= 1000 / 30,
    )
    wait = times["longest_wait"]
    show("Longest wait of the GUI thread", f"{wait:.1f} ms", "", "", "under a frame", wait < FRAME_MS)
    scroll = times["scroll"]
    show(
        "Gallery of 10,000, slowest frame in 100",
        f"{scroll:.1f} ms",
        "",
        "",
        "under a frame",
        scroll < FRAME_MS,
    )
    idle = times["idle_cpu"]
    show("CPU time of an idle window in 2 s", f"{idle:.1f} ms", "", "", "under 2 ms", idle < 2)


@contextmanager
def busy_cores():
    rivals = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(THREADS)]
    try:
        yield
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


def crowded(options, folder):
    def cpu_seconds(*arguments):
        run("time", "-f", "%U %S", "-o", folder / "seconds", CLI, *arguments, "--json")
        return sum(map(float, (folder / "seconds").read_text().split()))

    command = slider_command(folder)
    model = ["--model", folder / "mobilenet_v2.onnx", "--preprocess", "unit"]
    attack = ["attack", *model, "--input", folder / "pictures/0.png", "--attack", "pgd", "--eps", 0.01]
    for title, job in [
        ("PGD on one image", [*attack, "--steps", 200]),
        ("Training", ["train", "--epochs", 4]),
    ]:
        with busy_cores():
            runs = by_turns(
                options.rounds,
                lambda job=job: cpu_seconds(*job),
                lambda job=job: cpu_seconds(*job, "--threads", 1),
            )
        usual, alone = map(median, runs)
        work = f"{title} beside busy programs, CPU time"
        show(
            work,
            f"{usual:.2f} s",
            f"one thread {alone:.2f} s",
            f"{usual / alone:.2f}×",
            "at most 1.4×",
            usual <= 1.4 * alone,
        )

    quiet = run(*command[:-1]).json
    with busy_cores():
        busy = run(*command[:-1]).json
    for key, title in [("eps", "FGSM slider"), ("noise", "Noise slider")]:
        calm = median(quiet[key])
        frame = sorted(busy[key])[len(busy[key]) * 95 // 100 - 1]
        work = f"{title} beside busy programs, 95th frame of 100"
        show(
            work,
            f"{frame:.1f} ms",
            f"quiet {calm:.1f} ms",
            f"{frame / calm:.2f}×",
            "at most 3×",
            frame <= 3 * calm,
        )
