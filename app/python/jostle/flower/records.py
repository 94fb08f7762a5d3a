"""Carries the engine's messages in Flower's. As arrays they travel in pieces, and can be of any size."""

import numpy
from flwr.app import ArrayRecord, ConfigRecord, RecordDict


def pack(payload: bytes, **texts: str) -> RecordDict:
    arrays = ArrayRecord([numpy.frombuffer(payload, numpy.uint8)])
    return RecordDict({"payload": arrays, "texts": ConfigRecord(dict(texts))})


def payload_of(content: RecordDict) -> bytes:
    return bytes(content.array_records["payload"].to_numpy_ndarrays()[0].tobytes())


def text_of(content: RecordDict, name: str) -> str:
    return str(content.config_records["texts"].get(name, ""))
