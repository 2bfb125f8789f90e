"""Zip files whose declared sizes are in proportion to their own."""

import zipfile
from pathlib import Path

from styleflow_core.errors import StyleFlowError

# Weights hardly compress, and W+ codes whose rows are copies compress by about their number of rows.
MOST_GROWTH = 64
ALWAYS_ALLOWED_BYTES = 64 << 20


def require_proportion(path: Path, unpacked_bytes: int) -> None:
    if unpacked_bytes > max(MOST_GROWTH * path.stat().st_size, ALWAYS_ALLOWED_BYTES):
        raise StyleFlowError(
            f"{path} would unpack to {unpacked_bytes >> 20} MB, out of all proportion to its size. "
            "If you trust it, save it again without compression."
        )


class Archive(zipfile.ZipFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        require_proportion(path, sum(member.file_size for member in self.infolist()))

    def content(self, name: str) -> bytes:
        """Unlike `read`, this never inflates more than the member declares."""
        member = self.getinfo(name)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("unsupported compression")
        with self.open(member) as file:
            return file.read(member.file_size)
