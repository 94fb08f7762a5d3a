"""Writes samples that are in memory to files that the engine reads."""

import csv
import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy
from numpy.typing import NDArray

from jostle._engine import InputError


def is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def as_array(value: Any) -> NDArray[Any]:
    """Takes a NumPy array, a list, a pandas frame, or a tensor of PyTorch, TensorFlow or JAX."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = value.float() if value.is_floating_point() else value
    try:
        array = numpy.asarray(value)
    except ValueError as error:
        raise InputError(
            f"The data is no array of one shape, nor a tuple (samples, labels). {error}"
        ) from None
    if array.dtype != object:
        return array
    if all(isinstance(each, str) for each in array.flat):
        return array.astype(str)
    raise InputError(
        f"Data is a path, an array or a pair of samples and labels, and this {type(value).__name__} is "
        "none of them. Take the samples out of a loader, and leave out those with missing labels."
    )


def samples_and_labels(data: Any) -> tuple[NDArray[Any], Any]:
    """The labels are None if `data` is no pair."""
    if not isinstance(data, tuple):
        return as_array(data), None
    if len(data) != 2:
        raise InputError(
            f"A tuple of data has the samples and their labels, and this one has {len(data)} parts."
        )
    return as_array(data[0]), data[1]


def _label_table(labels: Mapping[str, Any], count: int) -> str:
    columns = {head: as_array(each).ravel().tolist() for head, each in labels.items()}
    for head, column in columns.items():
        if len(column) != count:
            raise InputError(f'There are {count} samples, and {len(column)} labels for "{head}".')
    text = io.StringIO()
    csv.writer(text).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return text.getvalue()


def write_data(data: Any, stem: Path) -> dict[str, Any]:
    """Returns the keywords that open what it has written."""
    samples, labels = samples_and_labels(data)
    if labels is None or isinstance(labels, Mapping):
        path = stem.with_suffix(".npy")
        numpy.save(path, samples)
        if labels is None:
            return {"data": path}
        table = stem.with_name("labels.csv")
        table.write_text(_label_table(labels, len(samples)), encoding="utf-8")
        return {"data": path, "labels": table}
    path = stem.with_suffix(".npz")
    labels = as_array(labels)
    if labels.shape[:1] != samples.shape[:1]:
        raise InputError(f"The samples have the shape {samples.shape}, and their labels {labels.shape}.")
    numpy.savez(path, x=samples, y=labels)
    return {"data": path}
