"""The refiner's training pictures: what it is given of each face, and the fine teacher's regions there."""

from collections.abc import Sequence
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor, nn
from tqdm import tqdm

from styleflow_core.plugin import Dino, load_tensors, save_tensors, to_image, to_tensor
from styleflow_faces.alignment import Frame
from styleflow_faces.recipe import fine_teacher
from styleflow_faces.recipe.examples import landmarks
from styleflow_faces.recipe.outlining import Outliner
from styleflow_faces.recipe.teacher import person_mask
from styleflow_faces.refiner import SIDE, ZOOM, features_of
from styleflow_faces.region_network import RegionNetwork
from styleflow_faces.rough_regions import cut, frame_picture, rough_regions
from styleflow_faces.views import frame_view

KIND = "face refiner's close-up"


@torch.no_grad()
def write(
    files: Sequence[Path], network: RegionNetwork, classifier: nn.Module, folder: Path, *, generated: bool
) -> None:
    """It resumes. Pictures in which no face is found are left out."""
    dino, outliner = Dino(), Outliner()
    for file in tqdm(files, "close-ups"):
        path, image = folder / f"{file.stem}.safetensors", Image.open(file).convert("RGB")
        if path.exists() or (points := landmarks(image)) is None:
            continue
        frame = Frame.from_landmarks(points)
        close = frame.widened(ZOOM)
        view = frame_view(image, close, SIDE)
        picture = to_tensor(Image.fromarray(view.pixels))
        rough, features = (
            cut(*rough_regions(network, image, frame), ZOOM, SIDE // 2),
            features_of(dino, picture),
        )
        known = _seen(Image.new("RGB", image.size, "white"), close)
        person = None if generated else _seen(to_image(2 * person_mask(file).expand(1, 3, -1, -1) - 1), close)
        last = features[:, -Dino.CHANNELS // 3 :].permute(0, 2, 3, 1)
        guess = fine_teacher.first_guess(rough, last, classifier, person)
        numbers, hair = fine_teacher.label(picture, guess, outliner, (points - view.origin) / view.step)
        tensors = {
            "pixels": torch.from_numpy(view.pixels).permute(2, 0, 1),
            "features": features[0].half() * (not generated),
            "rough": (255 * rough[0]).round().byte(),
            "numbers": torch.from_numpy(numbers),
            "hair": torch.from_numpy(hair),
            "known": known[0, 0] > 0.5,
        }
        save_tensors(path, KIND, {name: each.contiguous() for name, each in tensors.items()}, {})


def _seen(mask: Image.Image, frame: Frame) -> Tensor:
    """Beyond a picture's edge, a view is grey."""
    return (frame_picture(mask, frame, SIDE)[:, :1] > 0.5).float()


def read(folder: Path) -> list[dict[str, Tensor]]:
    return [load_tensors(path, KIND)[0] for path in sorted(folder.glob("*.safetensors"))]
