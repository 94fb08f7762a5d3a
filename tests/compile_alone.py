#!/usr/bin/env python3
"""compile_alone.py CACHE BUILD FILE...: compiles each source or header alone, to find a missing include.

The build compiles sources in batches, where one source's includes serve the next. This checks syntax only,
and passes over a file that has passed with the same inputs before.

Most of the time would go on the libraries' headers, so similar files share a precompiled header. It holds
only what every one of those files includes anyway, and so it can't stand in for a missing include.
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
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

COMPILER = "clang++-19"
ROOT = Path(__file__).resolve().parent.parent
INCLUDE_FOLDERS = [ROOT / name for name in ("engine", "ui", "app", "tests")]

# Files are grouped by which of these slow headers they include. The list affects only the speed.
SLOW_HEADERS = {"string", "functional", "variant", "mutex", "fmt/format.h", "nlohmann/json.hpp"}
SLOW_HEADERS |= {"onnx/onnx_pb.h", "QString", "QFont", "QObject", "QWidget", "QTest"}


def flags_of(build):
    """The include paths and definitions of all targets, so that files of different targets can be grouped."""
    flags = set()
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        flags.update(word for word in words if word.startswith(("-I", "-isystem", "-D")))
    flags.discard("-D_GLIBCXX_ASSERTIONS")  # Only the sanitizer builds have it, and it slows the parsing.
    return ["-std=c++20", "-fPIC", "-fopenmp", "-w", *sorted(flags)]


@functools.cache
def includes_of(file):
    """The project's files that `file` names, and the libraries' headers that it names unconditionally."""
    text = file.read_text()
    own = []
    for name in re.findall(r'^#include "(.+?)"', text, re.MULTILINE):
        places = [folder / name for folder in (file.parent, *INCLUDE_FOLDERS)]
        own += [place.resolve() for place in places if place.is_file()][:1]
    # After a condition or a macro, a header may be left out or may mean something else.
    opening = re.split(r"^#(?:if|define|undef)", text, maxsplit=1, flags=re.MULTILINE)[0]
    return own, re.findall(r"^#include <(.+?)>", opening, re.MULTILINE)


def inputs_of(file):
    """`file`, and the project's files that it includes at any depth."""
    inputs = [file]
    for each in inputs:
        inputs += [other for other in includes_of(each)[0] if other not in inputs]
    return inputs


def library_headers_of(file):
    return {name for each in inputs_of(file) for name in includes_of(each)[1]}


def stamp_of(file, settings):
    digest = hashlib.sha256(settings.encode())
    for each in inputs_of(file):
        digest.update(each.read_bytes())
    return digest.hexdigest()[:40]


def compiles(arguments):
    result = subprocess.run([COMPILER, "-ferror-limit=3", *arguments], capture_output=True, text=True)
    print(result.stderr, end="", flush=True)
    return result.returncode == 0


def precompile(files, flags, header):
    """Precompiles what all of `files` include, and returns the flags that use it."""
    shared = set.intersection(*map(library_headers_of, files))
    if len(files) < 2 or not shared:
        return []
    header.write_text("".join(f"#include <{name}>\n" for name in sorted(shared)))
    compiled = header.with_suffix(".pch")
    if not compiles([*flags, "-fpch-instantiate-templates", "-x", "c++-header", header, "-o", compiled]):
        return []
    return ["-include-pch", compiled]


def check_group(files, flags, stamps):
    """Stamps the files that compile alone, and returns the others."""
    failed = []
    with tempfile.TemporaryDirectory() as folder:
        precompiled = precompile(files, flags, Path(folder) / "shared.h")
        for file in files:
            if compiles([*flags, *precompiled, "-fsyntax-only", "-x", "c++", file]):
                stamps[file].touch()
            else:
                failed.append(file)
    return failed


def main():
    cache, build, *files = (Path(argument).resolve() for argument in sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    flags = flags_of(build)
    version = subprocess.check_output([COMPILER, "--version"], text=True)
    # Without the checkout's own path, every checkout shares one cache.
    settings = version + Path(__file__).read_text() + " ".join(flags).replace(str(ROOT), "")
    stamps = {file: cache / stamp_of(file, settings) for file in files}

    groups = defaultdict(list)
    for file in files:
        if not stamps[file].exists():
            groups[frozenset(library_headers_of(file) & SLOW_HEADERS)].append(file)
    largest_first = sorted(groups.values(), key=len, reverse=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda group: check_group(group, flags, stamps), largest_first))
    failed = sorted(str(file.relative_to(ROOT)) for result in results for file in result)
    if failed:
        sys.exit("These don't compile alone: " + " ".join(failed))


if __name__ == "__main__":
    main()
