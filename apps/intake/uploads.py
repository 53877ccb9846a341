"""Keeps uploaded files until they are loaded, and reads their first rows for the mapping page."""

import secrets
from datetime import timedelta
from typing import IO, Any

from django.utils import timezone

from apps.core import files
from apps.core.models import Chunk
from apps.intake import limits
from apps.intake.models import Upload
from apps.jobs.models import Job

KEPT_FOR = timedelta(days=7)


def keep(name: str, size: int, stream: IO[bytes]) -> dict[str, str]:
    limits.require(name, "bytes", size, limits.FILE_BYTES)
    files.put(key := f"upload/{timezone.now():%Y%m%d}/{secrets.token_hex(8)}", stream)
    return {"name": name, "key": key}


def import_parameters(upload: Upload, **options: Any) -> dict[str, Any]:
    return {
        "kind": upload.kind,
        "files": upload.files,
        "mapping": upload.mapping,
        "upload": upload.pk,
        **options,
    }


def discard_old() -> None:
    """Uploads and rejected rows are copies of secret data, so they do not stay."""
    limit = timezone.now() - KEPT_FOR
    Upload.objects.filter(created_at__lt=limit).delete()
    for key in Chunk.objects.filter(
        key__gt="upload/", key__lt=f"upload/{limit:%Y%m%d}", key__startswith="upload/", position=0
    ).values_list("key", flat=True):
        files.remove(key)
    for key in Chunk.objects.filter(key__startswith="rejects/", position=0).values_list(
        "key", flat=True
    ):
        if not Job.objects.filter(pk=key.split("/")[1], created_at__gt=limit).exists():
            files.remove(key)
