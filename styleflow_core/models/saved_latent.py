"""Our `.npz` latent file: the code under `w`, a JSON record, and for a photo the photo itself."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from styleflow_core.checkpoints.archives import Archive
from styleflow_core.compositing.scene import Scene
from styleflow_core.domain.documents import Document
from styleflow_core.domain.protocols import Subject
from styleflow_core.domain.signature import Signature
from styleflow_core.editing.changes import Edit
from styleflow_core.errors import StyleFlowError
from styleflow_core.photos.file_info import FileInfo
from styleflow_core.photos.photo import Photo
from styleflow_core.storage.atomic import atomic_path

RECORD = "styleflow"
STEP = "step_"


class LatentRecord(Document):
    title = "StyleFlow latent file"

    domain: str
    model: str
    signature: Signature
    readings: dict[str, tuple[float, ...]]
    anchors: dict[str, tuple[float, ...]]
    edits: tuple[Edit, ...]
    attribute_schema: dict[str, str] = {}


@dataclass(frozen=True)
class SavedMask:
    weights: Image.Image
    unedited: Tensor
    """The code that shows where the mask is black."""


@dataclass(frozen=True)
class SavedLatent:
    record: LatentRecord
    scene: tuple[Photo, Subject, Tensor] | None
    reconstruction: Tensor | None = None
    """`Scene.reconstruction`, which saves a render."""
    mask: SavedMask | None = None
    steps: Mapping[str, Tensor] = field(default_factory=dict)


def is_our_latent(path: Path) -> bool:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return f"{RECORD}.npy" in archive.namelist()
    return False


def write_latent(
    path: Path,
    ws: Tensor,
    record: LatentRecord,
    scene: Scene | None,
    mask: SavedMask | None,
    steps: Mapping[str, Tensor],
) -> None:
    if path.suffix.lower() != ".npz":
        raise StyleFlowError(f"A latent is saved as .npz, and {path} is not. Change the suffix.")
    arrays = {"w": ws[None].cpu().numpy(), RECORD: np.array(record.model_dump_json())}
    if mask:
        arrays |= {"mask": np.asarray(mask.weights), "unedited_w": mask.unedited[None].cpu().numpy()}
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
        arrays["photo_info"] = np.array(json.dumps(asdict(photo.info)))
        arrays["photo_w"] = scene.ws[None].cpu().numpy()
        arrays["photo_likeness"] = scene.reconstruction.cpu().numpy()
        arrays |= {STEP + name: step.cpu().numpy() for name, step in steps.items()}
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
            mask = None
            if "mask" in arrays:
                mask = SavedMask(Image.fromarray(arrays["mask"]), torch.from_numpy(arrays["unedited_w"][0]))
            if "photo" not in arrays:
                return SavedLatent(record, None, mask=mask)
            profile, exif = (
                arrays[key].tobytes() if key in arrays else None for key in ("photo_profile", "photo_exif")
            )
            info = FileInfo(**json.loads(str(arrays.get("photo_info", "{}"))))
            photo = Photo(arrays["photo"], arrays.get("photo_alpha"), profile, exif, info)
            subject = Subject(arrays["subject_corners"], arrays.get("subject_mask"))
            reconstruction = (
                torch.from_numpy(arrays["photo_likeness"]) if "photo_likeness" in arrays else None
            )
            ws = torch.from_numpy(arrays["photo_w"][0])
            steps = {
                key.removeprefix(STEP): torch.from_numpy(arrays[key].reshape(ws.shape))
                for key in arrays
                if key.startswith(STEP)
            }
            return SavedLatent(record, (photo, subject, ws), reconstruction, mask, steps)
    except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile, zlib.error):
        raise StyleFlowError(f"{path} is damaged. Save the latent again.") from None
