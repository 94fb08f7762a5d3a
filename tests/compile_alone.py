#!/usr/bin/env python3
"""compile_alone.py CACHE BUILD FILE...: compiles each source or header alone, to find a missing include.

The build compiles sources in batches, where one source's includes serve the next. This checks syntax only,
and passes over a file that has passed with the same inputs before.

Most of the time would go on headers, so similar files share a precompiled header, which builds on that of
a larger group. It holds only what every one of those files includes anyway, and so it can't stand in for a
missing include.
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

COMPILER = "clang++-19"
ROOT = Path(__file__).resolve().parent.parent
INCLUDE_FOLDERS = [ROOT / name for name in ("engine", "ui", "app", "tests")]

# These guesses of cost, in hundredths of a second, decide how files are grouped. They affect only the speed.
SLOW_HEADERS = {
    "string",
    "functional",
    "mutex",
    "filesystem",
    "chrono",
    "random",
    "fmt/format.h",
    "nlohmann/json.hpp",
}
SLOW_HEADERS |= {"onnx/onnx_pb.h", "QString", "QFont", "QObject", "QWidget", "QTest"}
SLOW_HEADER_COST = 30
HEADER_COST = 2
PRECOMPILING_COST = 60


def flags_of(build):
    """The include paths and definitions of all targets, so that files of different targets can be grouped."""
    flags = set()
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        flags.update(word for word in words if word.startswith(("-I", "-isystem", "-D")))
    flags.discard("-D_GLIBCXX_ASSERTIONS")  # Only the sanitizer builds have it, and it slows the parsing.
    return ["-std=c++20", "-fPIC", "-fopenmp", "-w", *sorted(flags)]


def project_files_in(text, file):
    named = []
    for name in re.findall(r'^#include "(.+?)"', text, re.MULTILINE):
        places = [folder / name for folder in (file.parent, *INCLUDE_FOLDERS)]
        named += [place.resolve() for place in places if place.is_file()][:1]
    return named


@functools.cache
def includes_of(file):
    return project_files_in(file.read_text(), file)


def inputs_of(file):
    """`file`, and the project's files that it includes at any depth."""
    inputs = [file]
    for each in inputs:
        inputs += [other for other in includes_of(each) if other not in inputs]
    return inputs


@functools.cache
def headers_of(file):
    """What `file` is sure to include at any depth: a library's header by name, and the project's by path."""
    # After a condition or a macro, a header may be left out or may mean something else.
    opening = re.split(r"^#(?:if|define|undef)", file.read_text(), maxsplit=1, flags=re.MULTILINE)[0]
    headers = set(re.findall(r"^#include <(.+?)>", opening, re.MULTILINE))
    for header in project_files_in(opening, file):
        if header.suffix == ".h":
            headers |= {header} | headers_of(header)
    return headers


def stamp_of(file, settings):
    digest = hashlib.sha256(settings.encode())
    for each in inputs_of(file):
        digest.update(each.read_bytes())
    return digest.hexdigest()[:40]


def compiles(arguments):
    result = subprocess.run([COMPILER, "-ferror-limit=3", *arguments], capture_output=True, text=True)
    print(result.stderr, end="", flush=True)
    return result.returncode == 0


def cost_of(headers):
    return HEADER_COST * len(headers) + SLOW_HEADER_COST * len(headers & SLOW_HEADERS)


def best_group(files, precompiled):
    """The files that gain most from precompiling more, and the headers that they share, if any gain."""
    candidates = set().union(*map(headers_of, files)) - precompiled
    best, best_gain = None, PRECOMPILING_COST
    for header in sorted(candidates, key=str):
        group = [file for file in files if header in headers_of(file)]
        shared = set.intersection(*map(headers_of, group)) - precompiled
        gain = (len(group) - 1) * cost_of(shared)
        if gain > best_gain:
            best, best_gain = (group, shared), gain
    return best


def precompile(headers, flags, base, path):
    """Precompiles `headers` on top of the future `base`, and returns the flags that use the result."""
    libraries_first = sorted(headers, key=lambda header: (isinstance(header, Path), str(header)))
    path.write_text("".join(f"#include <{header}>\n" for header in libraries_first))
    compiled = path.with_suffix(".pch")
    if compiles(
        [*flags, *base.result(), "-fpch-instantiate-templates", "-x", "c++-header", path, "-o", compiled]
    ):
        return ["-include-pch", compiled]
    return base.result()


def check(file, flags, base, stamp):
    if compiles([*flags, *base.result(), "-fsyntax-only", "-x", "c++", file]):
        stamp.touch()


def check_all(files, flags, stamps):
    """Stamps the files that compile alone."""
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        # A job waits only for a precompiled header that was submitted before it.
        jobs = [pool.submit(list)]
        groups = deque([(files, set(), jobs[0])])
        while groups:
            rest, precompiled, base = groups.popleft()
            while best := best_group(rest, precompiled):
                group, shared = best
                jobs.append(pool.submit(precompile, shared, flags, base, Path(folder) / f"{len(jobs)}.h"))
                groups.append((group, precompiled | shared, jobs[-1]))
                rest = [file for file in rest if file not in group]
            jobs += [pool.submit(check, file, flags, base, stamps[file]) for file in rest]
        for job in jobs:
            job.result()


def main():
    cache, build, *files = (Path(argument).resolve() for argument in sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    flags = flags_of(build)
    version = subprocess.check_output([COMPILER, "--version"], text=True)
    # Without the checkout's own path, every checkout shares one cache.
    settings = version + Path(__file__).read_text() + " ".join(flags).replace(str(ROOT), "")
    stamps = {file: cache / stamp_of(file, settings) for file in files}

    check_all([file for file in files if not stamps[file].exists()], flags, stamps)
    failed = sorted(str(file.relative_to(ROOT)) for file in files if not stamps[file].exists())
    if failed:
        sys.exit("These don't compile alone: " + " ".join(failed))


if __name__ == "__main__":
    main()
