"""Checks of the optional parts that serve photos: framer, segmenter, projector and identity metric."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image

from styleflow_core.domain.protocols import Subject
from styleflow_core.networks.pictures import to_image
from styleflow_core.photos.framing import whole_frame
from styleflow_core.testing.check import Skip, require, require_floats
from styleflow_core.testing.specimen import Specimen


def framer_contract(specimen: Specimen) -> None:
    if specimen.domain.framer is None:
        raise Skip("the domain has no framer")
    framer = specimen.domain.framer()

    def subjects(photo: Image.Image) -> Sequence[Subject]:
        found = framer(photo)
        require(
            isinstance(found, Sequence) and all(isinstance(subject, Subject) for subject in found),
            "The framer must return a list of Subject, which is empty if it finds none.",
        )
        areas = [_area_of_sound(subject) for subject in found]
        require(areas == sorted(areas, reverse=True), "The framer must give the largest subject first.")
        return found

    for size in ((200, 120), (8, 8)):
        subjects(Image.new("RGB", size, "grey"))
    # Right of the centre in a wide photo, so that swapped or scaled coordinates land elsewhere.
    picture = to_image(specimen.pictures[0])
    width, height = picture.size
    photo = Image.new("RGB", (3 * width, 3 * height // 2), "grey")
    photo.paste(picture, (2 * width - 1, height // 4))
    found = subjects(photo)
    require(found, "The framer finds nothing in a photo that holds the picture of seed 0.")
    x, y = found[0].corners.mean(0)
    require(
        width <= x <= 3 * width and height / 4 <= y <= 5 * height / 4,
        f"The frame's centre ({x:.1f}, {y:.1f}) misses the subject. Give corners as (x, y), in the photo's pixels.",
    )
    photo.paste(picture.resize((2 * width // 3, 2 * height // 3)), (0, height // 4))
    subjects(photo)


def _area_of_sound(subject: Subject) -> float:
    corners, mask = subject.corners, subject.mask
    require(
        isinstance(corners, np.ndarray) and corners.shape == (4, 2) and np.isfinite(corners).all(),
        "A subject's corners must be a NumPy array shaped (4, 2).",
    )
    across, down = corners[1] - corners[0], corners[3] - corners[0]
    area = float(across[0] * down[1] - across[1] * down[0])
    require(
        area > 0 and np.allclose(corners[2], corners[0] + across + down, atol=1),
        "A subject's corners must form a parallelogram: top left, top right, bottom right, bottom left.",
    )
    require(
        mask is None
        or (mask.ndim == 2 and mask.dtype.kind == "f" and 0 <= mask.min() <= mask.max() <= 1.001),
        "A subject's mask must be a float array (height, width) in 0…1.",
    )
    return area


def segmenter_contract(specimen: Specimen) -> None:
    domain = specimen.domain
    if domain.segmenter is None:
        raise Skip("the domain has no segmenter")
    picture = to_image(specimen.pictures[0])
    masks = domain.segmenter()(picture, whole_frame(picture))
    require(
        set(masks) == set(domain.regions), "The segmenter must give a mask for each of the domain's regions."
    )
    shapes = {tuple(mask.shape) for mask in masks.values()}
    require(
        len(shapes) == 1 and len(shapes.pop()) == 2, "The masks must all have one shape, (height, width)."
    )
    shares = torch.stack([torch.as_tensor(mask) for mask in masks.values()]).float()
    require(
        shares.min() >= 0 and (shares.sum(0) - 1).abs().max() < 0.02,
        "The masks must be shares that sum to 1.",
    )
    require(
        sum(masks[name].sum() for name, role in domain.regions.items() if role == "subject")
        > shares.sum() / 100,
        "The segmenter finds no subject in the picture of seed 0.",
    )


def projector_contract(specimen: Specimen) -> None:
    if specimen.domain.projector is None:
        raise Skip("the domain has no projector of its own")
    picture = specimen.drawing.clone()
    with torch.enable_grad():
        ws = specimen.domain.projector(specimen.generator)(picture)
    require_floats("The projector's result", ws, (1, specimen.generator.rows, specimen.generator.w_dim))


def identity_contract(specimen: Specimen) -> None:
    if specimen.domain.identity is None:
        raise Skip("the domain has no identity metric")
    metric = specimen.domain.identity()
    embeddings = metric(specimen.pictures[[0, 0, 1, 2, 3]])
    require_floats("The identity metric's result", embeddings, (5, embeddings.shape[-1]))
    distances = (embeddings[1:] - embeddings[0]).norm(dim=1)
    require(
        distances[0] < metric.threshold < distances.max(),
        "The identity metric's threshold must match a picture with itself, and tell some seeds apart.",
    )


CHECKS = (framer_contract, segmenter_contract, projector_contract, identity_contract)
