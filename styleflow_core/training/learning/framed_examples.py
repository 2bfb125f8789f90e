"""Find the subject of each example, and keep its features."""

import torch
from torch import Tensor
from tqdm import tqdm

from styleflow_core.errors import StyleFlowError, warn
from styleflow_core.models.parts import Parts
from styleflow_core.photos.opening import open_photo
from styleflow_core.storage.tensors import digest
from styleflow_core.training.learning.examples import Examples

NAMED = 3  # files in a message


def features_of(examples: Examples, parts: Parts, *, aligned: bool) -> tuple[Examples, Tensor]:
    """The examples that show a subject, and the features of the largest one in each, in half precision."""
    kept, contents, features, empty = [], [], [], []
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
        features.append(parts.attribute_function.added.features(frame).half().cpu())
    distinct = examples.only(kept).distinct(contents)
    usable = examples.only(kept).only(distinct)
    usable.require_enough()
    if empty:
        more = f" and {len(empty) - NAMED} more" if len(empty) > NAMED else ""
        warn(f"No {parts.domain.subject} was found in {', '.join(empty[:NAMED])}{more}. They are left out.")
    return usable, torch.cat([features[index] for index in distinct])
