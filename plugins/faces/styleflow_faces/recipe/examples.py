"""The segmenter's training pictures: portraits and generated faces, each with its regions and its frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from torch import Tensor, nn
from tqdm import tqdm

from styleflow_core.plugin import to_tensor
from styleflow_faces import dlib_models
from styleflow_faces.alignment import Frame
from styleflow_faces.recipe.teacher import label, person_mask
from styleflow_faces.views import whole_views


@dataclass(frozen=True)
class Example:
    pixels: np.ndarray
    regions: np.ndarray
    frame: Frame
    generated: bool


def write(
    files: Sequence[Path], features: Tensor, classifier: nn.Module, folder: Path, *, generated: bool
) -> None:
    """Pictures in which no face is found are left out."""
    for file, patches in zip(tqdm(files, "regions"), features, strict=True):
        image = Image.open(file).convert("RGB")
        if (points := landmarks(image)) is not None:
            person = None if generated else person_mask(file)
            regions = label(to_tensor(image), patches, classifier, person, points)
            np.savez(
                folder / file.stem,
                pixels=np.asarray(image),
                regions=regions,
                points=points,
                generated=generated,
            )


def landmarks(image: Image.Image) -> np.ndarray | None:
    """Of the largest face."""
    (view,) = whole_views(image, 400, (0,))
    boxes = dlib_models.fast_detector().run(view.pixels, 0, -0.3)[0]
    return view.landmarks(max(boxes, key=lambda box: box.area())) if boxes else None


def read(folder: Path) -> list[Example]:
    return [
        Example(
            saved["pixels"], saved["regions"], Frame.from_landmarks(saved["points"]), bool(saved["generated"])
        )
        for saved in map(np.load, sorted(folder.glob("*.npz")))
    ]
