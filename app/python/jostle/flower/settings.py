"""Reads the configuration files of a server and of a site."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from jostle._engine import InputError
from jostle.flags import COMMANDS, encoded, keyword_of, spell

Value = TypeVar("Value")

_KIND_NAMES: dict[type, str] = {str: "a text in quotes", int: "a whole number", dict: "a section"}


class _File:
    """Hands out each of a file's keys once, so that those left over can be refused."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        try:
            self._values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
            raise InputError(f"Can't read {path}, which should be TOML in UTF-8. {error}") from None

    def take(self, key: str, kind: type[Value], default: Value | None = None) -> Value:
        value = self._values.pop(key, default)
        if value is None:
            raise InputError(f'{self.path.name} lacks "{key}", which belongs above the first section.')
        if type(value) is not kind:
            raise InputError(f'In {self.path.name}, "{key}" must be {_KIND_NAMES[kind]}.')
        return value

    def seconds(self, key: str, default: int) -> int:
        seconds = self.take(key, int, default)
        if seconds < 1:
            raise InputError(f'In {self.path.name}, "{key}" must be a second or more.')
        return seconds

    def address(self, key: str) -> tuple[str, int]:
        host, _, port = self.take(key, str).rpartition(":")
        if not host or "/" in host or not port.isdecimal() or not 0 < int(port) < 65536:
            raise InputError(f'In {self.path.name}, "{key}" must have the form HOST:PORT.')
        return host.strip("[]"), int(port)

    def beside(self, name: str) -> Path:
        return self.path.parent / Path(name).expanduser()

    def existing(self, key: str, name: Any) -> Path:
        path = self.beside(str(name))
        if not path.is_file():
            raise InputError(f'In {self.path.name}, "{key}" names {path}, which is not there.')
        return path

    def file(self, key: str) -> Path:
        return self.existing(key, self.take(key, str))

    def flags(self, section: str) -> list[bytes]:
        """The section's keys are flags of `jostle-cli federate`. Its paths start at the file's folder."""
        command = COMMANDS["federate"]
        if section not in self._values:
            raise InputError(f"{self.path.name} lacks the section [{section}].")
        keywords = {keyword_of(key): value for key, value in self.take(section, dict).items()}
        for name, value in keywords.items():
            names_input = name in command.flags and command.flags[name].names_input
            # An empty path is left to be refused, since it would name the file's own folder.
            if names_input and value != "" and not str(value).startswith(("sample:", "hub:")):
                keywords[name] = self.beside(str(value))
        return encoded(spell(command, keywords))

    def refuse_the_rest(self) -> None:
        for key in self._values:
            raise InputError(f'{self.path.name} has "{key}", which is no setting.')


def spelled_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


@dataclass(frozen=True)
class ServerSettings:
    path: Path
    address: tuple[str, int]
    certificate: Path
    key: Path
    authority: Path
    experiment: Path
    wait: int
    timeout: int
    sites: dict[str, Path]
    """Each site's name leads to the file of its public key."""
    flags: list[bytes]

    @property
    def folder(self) -> Path:
        """Flower's own state and logs lie here."""
        return self.experiment.with_suffix(".flower")

    @staticmethod
    def read(path: Path) -> "ServerSettings":
        file = _File(path)
        certificate = file.file("certificate")
        settings = ServerSettings(
            path=file.path,
            address=file.address("address"),
            certificate=certificate,
            key=file.file("key"),
            authority=file.existing("authority", file.take("authority", str, str(certificate))),
            experiment=file.beside(file.take("experiment", str)),
            wait=file.seconds("wait", 600),
            timeout=file.seconds("timeout", 3600),
            sites={name: file.existing(name, key) for name, key in file.take("sites", dict, {}).items()},
            flags=file.flags("training"),
        )
        file.refuse_the_rest()
        return settings


@dataclass(frozen=True)
class SiteSettings:
    path: Path
    server: tuple[str, int]
    authority: Path
    key: Path
    flags: list[bytes]

    @staticmethod
    def read(path: Path) -> "SiteSettings":
        file = _File(path)
        settings = SiteSettings(
            path=file.path,
            server=file.address("server"),
            authority=file.file("authority"),
            key=file.file("key"),
            flags=file.flags("samples"),
        )
        file.refuse_the_rest()
        return settings
