"""Jostle shows how a trained classifier breaks.

    study = jostle.open("model.onnx", data=(x, y), preprocess="unit")
    result = study.curve(attack="pgd", eps=[0, 0.1])

The commands of jostle-cli are the methods of a study, and their flags are keywords.
"""

from pathlib import Path

from jostle import _engine
from jostle._engine import InputError
from jostle.result import Result
from jostle.running import Failure, ResultWarning
from jostle.study import Study, open, run

__all__ = ["Failure", "InputError", "Result", "ResultWarning", "Study", "open", "run"]
__version__ = _engine.version()

InputError.__module__ = __name__
_engine.set_resource_folder(str(Path(_engine.__file__).parent / "share" / "jostle"))
