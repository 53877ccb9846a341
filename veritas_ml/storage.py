"""Models as plain data: a JSON manifest, one `.npz` of arrays, and a UBJSON file for each forest.

Nothing is pickled. Loading builds only the classes marked `@storable`, and only after every
file has matched its checksum.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np

FORMAT_VERSION = 2  # releases 0.1.0 and 0.1.1 wrote format 1, which is still read
MANIFEST = "manifest.json"
ARRAYS = "arrays.npz"
T = TypeVar("T", bound=type)
_CLASSES: dict[str, type] = {}


class UnreadableModelError(Exception):
    pass


def storable(cls: T) -> T:
    """Allow a dataclass in stored models. Its name and field names are part of the format."""
    _CLASSES[cls.__name__] = cls
    return cls


def _zip(files: Mapping[str, bytes], compression: int) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            # ZipInfo's fixed date makes the bytes depend on the model alone.
            archive.writestr(zipfile.ZipInfo(name), content, compression, compresslevel=1)
    return buffer.getvalue()


def _npy(array: Any) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def pack(model: Any, **about: Any) -> bytes:
    """One zip archive. `about` goes into the manifest, for whoever inspects it."""
    files: dict[str, bytes] = {}
    arrays: dict[str, bytes] = {}

    def encode(value: Any) -> Any:
        match value:
            case np.ndarray() if value.dtype == object:
                return {"texts": value.tolist()}
            case np.ndarray():
                arrays[f"{len(arrays)}.npy"] = _npy(value)
                return {"array": str(len(arrays) - 1)}
            case bytes():
                files[name := f"trees-{len(files)}.ubj"] = value
                return {"file": name}
            case np.generic():
                return value.item()
            case tuple():
                return {"tuple": [encode(member) for member in value]}
            case list():
                return [encode(member) for member in value]
            case dict():
                return {"dict": {key: encode(member) for key, member in value.items()}}
            case None | str() | int() | float():
                return value
        kind = _CLASSES[type(value).__name__]
        content = {field.name: encode(getattr(value, field.name)) for field in fields(kind)}
        return {"class": kind.__name__, "fields": content}

    content = encode(model)
    files[ARRAYS] = _zip(arrays, zipfile.ZIP_STORED)
    checksums = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    manifest = {"format": FORMAT_VERSION, **about, "checksums": checksums, "content": content}
    return _zip({MANIFEST: json.dumps(manifest).encode(), **files}, zipfile.ZIP_DEFLATED)


def _checked_files(packed: bytes) -> tuple[dict[str, Any], dict[str, bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            files = {name: archive.read(name) for name in manifest["checksums"]}
    except Exception as error:
        raise UnreadableModelError("its archive is damaged") from error
    if manifest["format"] > FORMAT_VERSION:
        raise UnreadableModelError(f"its format, {manifest['format']}, needs a later release")
    for name, data in files.items():
        if hashlib.sha256(data).hexdigest() != manifest["checksums"][name]:
            raise UnreadableModelError(f"{name} does not match its checksum")
    return manifest, files


def unpack(packed: bytes) -> Any:
    manifest, files = _checked_files(packed)
    arrays = np.load(io.BytesIO(files[ARRAYS]), allow_pickle=False)

    def decode(value: Any) -> Any:
        match value:
            case list():
                return [decode(member) for member in value]
            case {"texts": texts}:
                return np.array(texts, dtype=object)
            case {"array": name}:
                return arrays[name]
            case {"file": name}:
                return files[name]
            case {"tuple": members}:
                return tuple(decode(member) for member in members)
            case {"dict": members}:
                return {key: decode(member) for key, member in members.items()}
            case {"class": name, "fields": members}:
                if name not in _CLASSES:
                    raise UnreadableModelError(f"it holds an unknown part, {name}")
                if unknown := members.keys() - {field.name for field in fields(_CLASSES[name])}:
                    raise UnreadableModelError(
                        f"it holds {name}.{min(unknown)}, which needs a later release"
                    )
                return _CLASSES[name](**{key: decode(member) for key, member in members.items()})
        return value

    return decode(manifest["content"])
