"""The data folder, and the secret key kept in it."""

import os
import secrets
from pathlib import Path

from filelock import FileLock


def home_path() -> Path:
    return Path(os.environ.get("VERITAS_HOME") or "~/.veritas").expanduser().resolve()


def secret_key(home: Path) -> str:
    """Create the folder and its key, readable by their owner alone, unless they exist."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if given := os.environ.get("VERITAS_SECRET_KEY"):
        return given
    path = home / "secret_key"
    with FileLock(home / "secret_key.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
    return path.read_text().strip()
