"""Files kept in the database, written in short transactions."""

import io
from collections.abc import Iterator
from typing import IO

from apps.core.models import Chunk

CHUNK_BYTES = 2 * 1024 * 1024


def put(key: str, content: bytes | IO[bytes]) -> None:
    stream = io.BytesIO(content) if isinstance(content, bytes) else content
    Chunk.objects.filter(key=key).delete()
    for position, data in enumerate(iter(lambda: stream.read(CHUNK_BYTES), b"")):
        Chunk.objects.create(key=key, position=position, data=data)


def blocks(key: str) -> Iterator[bytes]:
    for chunk in list(
        Chunk.objects.filter(key=key).order_by("position").values_list("pk", flat=True)
    ):
        yield bytes(Chunk.objects.get(pk=chunk).data)


def get(key: str) -> bytes:
    return b"".join(blocks(key))


def remove(prefix: str, keeping: tuple[str, ...] = ()) -> None:
    for chunk, key in list(Chunk.objects.filter(key__startswith=prefix).values_list("pk", "key")):
        if not key.startswith(keeping):
            Chunk.objects.filter(pk=chunk).delete()
