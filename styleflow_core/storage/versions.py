"""Every stored format carries a version."""

from pathlib import Path

from styleflow_core.errors import StyleFlowError


def require_version(path: Path, found: int, supported: int) -> None:
    if found > supported:
        raise StyleFlowError(
            f"{path} has format version {found}, and this release reads up to {supported}. Upgrade StyleFlow."
        )
