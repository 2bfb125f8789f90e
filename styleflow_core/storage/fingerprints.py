"""Tell whether a result that is on disk came from the same inputs and settings."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any


def fingerprint(files: Iterable[Path], settings: Mapping[str, Any]) -> str:
    """Changes when a file's content or a setting does."""
    digests = [json.dumps(settings, sort_keys=True, default=str)]
    for path in files:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:24]
