"""Spells keywords as the flags of jostle-cli, by the engine's own descriptions of them."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy

from jostle import _engine


@dataclass(frozen=True)
class Flag:
    form: str
    help: str
    names_input: bool
    of_a_model: bool


@dataclass(frozen=True)
class Command:
    name: str
    help: str
    flags: dict[str, Flag]
    """The keys are the keywords, such as `label_column`."""


def keyword_of(flag: str) -> str:
    return flag.replace("-", "_")


def _read_commands() -> dict[str, Command]:
    commands = {}
    for name, described in json.loads(_engine.describe_commands()).items():
        flags = {keyword_of(flag): Flag(**facts) for flag, facts in described["flags"].items()}
        del flags["json"]
        commands[name] = Command(name, described["help"], flags)
    return commands


COMMANDS = _read_commands()


def is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | os.PathLike)


def _plain(value: Any) -> Any:
    """Turns an array, a tensor or one of their numbers into Python's own lists and numbers."""
    if not hasattr(value, "tolist"):
        return value
    array = numpy.asarray(value.tolist() if hasattr(value, "detach") else value)
    # The shortest text of a 32-bit 0.1 is "0.1", which is what its owner wrote.
    return array.astype(str).astype(float).tolist() if array.dtype == numpy.float32 else array.tolist()


def _text(value: Any) -> str:
    value = _plain(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, bytes | os.PathLike):
        return os.fsdecode(value)
    if is_list(value):
        return ",".join(map(_text, value))
    return str(value)


def _values(flag: Flag | None, value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{key}={_text(each)}" for key, each in value.items()]
    if flag is not None and flag.form == "repeated" and is_list(value):
        return [_text(each) for each in value]
    return [_text(value)]


def spell(command: Command, keywords: Mapping[str, Any]) -> list[str]:
    """Returns the words for these keywords. One that the command lacks is left for it to refuse."""
    words = []
    for keyword, given in keywords.items():
        value = _plain(given)
        name = "--" + keyword.replace("_", "-")
        flag = command.flags.get(keyword)
        if value is None:
            continue
        if flag is not None and flag.form == "switch":
            if not isinstance(value, bool):
                raise _engine.InputError(f"{keyword} is True or False, not {value!r}.")
            words += [name] if value else []
            continue
        for text in _values(flag, value):
            if not text:
                raise _engine.InputError(f"{name}: the value is empty.")
            words.append(f"{name}={text}")
    return words


def encoded(words: Iterable[str]) -> list[bytes]:
    return [os.fsencode(word) for word in words]


def decoded(text: bytes) -> str:
    return text.decode(errors="replace")
