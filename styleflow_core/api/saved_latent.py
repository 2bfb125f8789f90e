"""Our `.npz` latent file: the code under `w`, a JSON record, and for a photo the photo itself."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from styleflow_core.checkpoints.archives import Archive
from styleflow_core.compositing.scene import Scene
from styleflow_core.domain.documents import Document
from styleflow_core.domain.protocols import Subject
from styleflow_core.domain.signature import Signature
from styleflow_core.editing.changes import Edit
from styleflow_core.errors import StyleFlowError
from styleflow_core.photos.photo import Photo
from styleflow_core.storage.atomic import atomic_path

RECORD = "styleflow"


class LatentRecord(Document):
    title = "StyleFlow latent file"

    domain: str
    model: str
    signature: Signature
    readings: dict[str, tuple[float, ...]]
    anchors: dict[str, tuple[float, ...]]
    edits: tuple[Edit, ...]


@dataclass(frozen=True)
class SavedLatent:
    record: LatentRecord
    scene: tuple[Photo, Subject, Tensor] | None
    likeness: Tensor | None = None
    """`Scene.likeness`, which saves a render."""


def write_latent(path: Path, ws: Tensor, record: LatentRecord, scene: Scene | None) -> None:
    if path.suffix.lower() != ".npz":
        raise StyleFlowError(f"A latent is saved as .npz, and {path} is not. Change the suffix.")
    arrays = {"w": ws[None].cpu().numpy(), RECORD: np.array(record.model_dump_json())}
    if scene:
        photo = scene.photo
        optional = {
            "photo_alpha": photo.alpha,
            "photo_profile": photo.profile and np.frombuffer(photo.profile, np.uint8),
            "photo_exif": photo.exif and np.frombuffer(photo.exif, np.uint8),
            "subject_mask": scene.subject.mask,
        }
        arrays |= {name: array for name, array in optional.items() if isinstance(array, np.ndarray)}
        arrays |= {"photo": photo.pixels, "subject_corners": scene.subject.corners}
        arrays["photo_w"] = scene.ws[None].cpu().numpy()
        arrays["photo_likeness"] = scene.likeness.cpu().numpy()
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **arrays)  # type: ignore[arg-type]


def read_saved_latent(path: Path) -> SavedLatent | None:
    """None for another program's file."""
    if not zipfile.is_zipfile(path):
        return None
    try:
        Archive(path).close()  # refuses a file that would unpack out of all proportion
        with np.load(path, allow_pickle=False) as arrays:
            if RECORD not in arrays:
                return None
            record = LatentRecord.parse(str(arrays[RECORD]), path)
            if "photo" not in arrays:
                return SavedLatent(record, None)
            profile, exif = (
                arrays[key].tobytes() if key in arrays else None for key in ("photo_profile", "photo_exif")
            )
            photo = Photo(arrays["photo"], arrays.get("photo_alpha"), profile, exif)
            subject = Subject(arrays["subject_corners"], arrays.get("subject_mask"))
            likeness = torch.from_numpy(arrays["photo_likeness"]) if "photo_likeness" in arrays else None
            return SavedLatent(record, (photo, subject, torch.from_numpy(arrays["photo_w"][0])), likeness)
    except (KeyError, ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        raise StyleFlowError(f"{path} is damaged. Save the latent again.") from None
