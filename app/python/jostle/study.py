import inspect
import os
import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from jostle import live_models
from jostle._engine import InputError
from jostle.arrays import as_array, is_path, samples_and_labels, write_data
from jostle.flags import COMMANDS, Command, is_list, keyword_of, spell
from jostle.result import Result
from jostle.running import run_command
from jostle.scratch import Scratch

_TYPE_OF_FORM: dict[str, Any] = {"switch": bool, "integer": int, "real": float | str}
_READS_THE_MODEL = ("input_size", "input_layout")


def _pinned(path: Any) -> Any:
    """A study must go on naming the same file when the working folder changes."""
    return os.path.abspath(path) if is_path(path) and os.path.exists(path) else path


def _with_files(keywords: dict[str, Any], folder: Scratch) -> dict[str, Any]:
    """Returns the keywords with paths in place of the samples and masks that are in memory."""
    result = dict(keywords)
    for name in ("data", "test_data", "input", "mask"):
        value = keywords.get(name)
        if value is None or is_path(value):
            continue
        written = write_data(value, folder.path / name)
        if "labels" in written and name != "data":
            raise InputError(f"Only data can have labels by head. Give {name} as a folder or a table.")
        result[name] = written.pop("data")
        result.update(written)
    return result


class Study:
    """A model with its data. Each command of jostle-cli is a method, such as `curve` or `fewest_bits`.

    A method's keywords are the command's flags, and replace those that the study was opened with.
    """

    def __init__(self, keywords: dict[str, Any], files: list[Scratch]) -> None:
        self._keywords = keywords
        self._files = files

    def __repr__(self) -> str:
        return "Study(" + ", ".join(f"{name}={value!s}" for name, value in self._keywords.items()) + ")"

    if TYPE_CHECKING:

        def __getattr__(self, command: str) -> Callable[..., Result]: ...

    def _words(self, command: Command, others: list[Any], given: dict[str, Any]) -> list[str]:
        opened = dict(self._keywords)
        # Labels that belong to the study's own samples must not be put on others.
        if "data" in given:
            opened.pop("labels", None)
        if not command.flags["model"].of_a_model:
            if others:
                raise InputError(f"{command.name} works on one model, and takes keywords only.")
            return spell(command, opened | given)
        # A model's own flags follow its --model, and would belong to all if they came first.
        words = []
        for model in [self, *others]:
            own = model._keywords if isinstance(model, Study) else {"model": model}
            own = {name: value for name, value in own.items() if command.flags[name].of_a_model}
            words += spell(command, {"model": own.pop("model")} | own)
        common = {name: value for name, value in opened.items() if not command.flags[name].of_a_model}
        return spell(command, common | given) + words


def _method_for(command: Command) -> Callable[..., Result]:
    def method(self: Study, *others: Any, progress: bool = True, **keywords: Any) -> Result:
        models = list(others)
        if command.flags["model"].of_a_model and "model" in keywords:
            more = keywords.pop("model")
            models += more if is_list(more) else [more]
        folder = Scratch()
        words = self._words(command, models, _with_files(keywords, folder))
        files = [folder, *self._files]
        files += [each for model in models if isinstance(model, Study) for each in model._files]
        return run_command([command.name, *words], files, progress)

    parameter = inspect.Parameter
    parameters = [parameter("self", parameter.POSITIONAL_ONLY)]
    if command.flags["model"].of_a_model:
        parameters.append(parameter("others", parameter.VAR_POSITIONAL))
    lines = [command.help + ".", ""]
    for name, flag in command.flags.items():
        annotation = _TYPE_OF_FORM.get(flag.form, Any)
        parameters.append(parameter(name, parameter.KEYWORD_ONLY, default=None, annotation=annotation))
        lines += [name, textwrap.indent(flag.help, "    ")]
    parameters.append(parameter("progress", parameter.KEYWORD_ONLY, default=True, annotation=bool))
    method.__name__ = keyword_of(command.name)
    method.__qualname__ = f"Study.{method.__name__}"
    method.__doc__ = "\n".join(lines)
    vars(method)["__signature__"] = inspect.Signature(parameters, return_annotation=Result)
    return method


for _command in COMMANDS.values():
    if _command.name != "run":
        setattr(Study, keyword_of(_command.name), _method_for(_command))


def open(model: Any = "sample:fashion", data: Any = None, *, example: Any = None, **keywords: Any) -> Study:
    """Opens a model with its data, and refuses at once what doesn't fit.

    `model` is a path, a name such as "hub:timm/resnet18.a1_in1k", or a live PyTorch or Keras model. A live
    model is exported as it is now, and the export is checked against its outputs. `example` is a batch of its
    input, which is needed unless the model or the arrays in `data` tell its shape.

    `data` is a path, an array of samples, or a pair of samples and labels. The labels may be a dictionary by
    head. The keywords are the flags that every command takes, such as `preprocess`, `head` and `limit`.
    """
    inspecting = COMMANDS["inspect"]
    if is_path(model) and os.fspath(model).lower().endswith(".jostle"):
        raise InputError(
            "An experiment names its own model and data. Open it with jostle.run(path, keep=True)."
        )
    folder = Scratch()
    if not is_path(model):
        if example is None and data is not None and not is_path(data):
            example = samples_and_labels(data)[0]
        exported = live_models.export(model, None if example is None else as_array(example), folder.path)
        live_models.verify(
            exported, spell(inspecting, {name: keywords.get(name) for name in _READS_THE_MODEL})
        )
        model = exported.path
    given = _with_files({"model": model, "data": data, **keywords}, folder)
    given = {name: value for name, value in given.items() if value is not None}
    for name, value in given.items():
        if name in inspecting.flags and inspecting.flags[name].names_input:
            given[name] = _pinned(value)
    run_command(["inspect", *spell(inspecting, given)], [], progress=True, warns=False)
    return Study(given, [folder])


def run(experiment: str | os.PathLike[str], *, progress: bool = True, **keywords: Any) -> Result:
    """Computes the parts of an experiment file. With `keep=True`, the finished ones are only read."""
    return run_command(["run", *spell(COMMANDS["run"], keywords), os.path.abspath(experiment)], [], progress)
