"""Find the subject of each example, and keep its features."""

from dataclasses import dataclass

import torch
from PIL.Image import Image
from torch import Tensor
from tqdm import tqdm

from styleflow_core.errors import StyleFlowError, warn
from styleflow_core.models.parts import Parts
from styleflow_core.networks.pictures import to_image, to_tensor
from styleflow_core.photos.opening import open_photo
from styleflow_core.storage.tensors import digest
from styleflow_core.training.learning.examples import Examples

NAMED = 3  # files in a message


@dataclass(frozen=True)
class FramedExamples:
    """The examples that show a subject, with the largest one of each."""

    examples: Examples
    frames: list[Image]
    features: Tensor
    """In half precision."""


def frame_examples(examples: Examples, parts: Parts, *, aligned: bool) -> FramedExamples:
    kept, contents, frames, empty = [], [], [], []
    for index, file in enumerate(tqdm(examples.files, "examples", delay=2)):
        photo = open_photo(file)
        try:
            subject = parts.frames.subjects(photo, aligned=aligned)[0]
        except StyleFlowError as error:
            if aligned:
                raise StyleFlowError(f"{file}: {error}") from None
            empty.append(str(file))
            if 2 * len(empty) >= len(examples.files):
                raise StyleFlowError(
                    f"No {parts.domain.subject} was found in half of the pictures, such as {empty[0]}. "
                    "Use ones where it is larger and in clear view, or give --aligned if they are framed already."
                ) from None
            continue
        frame = parts.frames.cut(photo, subject, parts.preview.size)
        kept.append(index)
        contents.append(digest(frame))
        frames.append(to_image(frame))
    distinct = examples.only(kept).distinct(contents)
    usable = examples.only(kept).only(distinct)
    usable.require_enough()
    if empty:
        more = f" and {len(empty) - NAMED} more" if len(empty) > NAMED else ""
        warn(f"No {parts.domain.subject} was found in {', '.join(empty[:NAMED])}{more}. They are left out.")
    frames, read = [frames[index] for index in distinct], parts.attribute_function.added.features
    features = [read(to_tensor(frame)).half().cpu() for frame in tqdm(frames, "features", delay=2)]
    return FramedExamples(usable, frames, torch.cat(features))
