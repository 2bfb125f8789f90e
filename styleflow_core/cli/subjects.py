"""`styleflow subjects`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from styleflow_core.cli.options import Device, DomainName, Json, ModelName, Overwrite, load_model


def subjects(
    domain: DomainName,
    photo: Path,
    output: Annotated[
        Path | None, Option("-o", "--output", help="Also write the photo with their numbers on it.")
    ] = None,
    as_json: Json = False,
    model: ModelName = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Number the subjects of a photo, as `--set N:NAME=VALUE` and `--subject` take them."""
    from styleflow_core.photos.metadata import is_our_picture
    from styleflow_core.photos.numbering import with_numbers
    from styleflow_core.photos.opening import open_photo
    from styleflow_core.photos.saving import save_picture
    from styleflow_core.storage.outputs import check_output

    if output:
        check_output(output, is_our_picture, [photo], overwrite=overwrite)
    opened, loaded = open_photo(photo), load_model(domain, model, device)
    found = loaded.subjects(opened)
    if output:
        save_picture(with_numbers(opened, found), output, overwrite=overwrite)
    for index, subject in enumerate(found):
        corners = subject.corners
        x, y = map(round, corners.mean(0))
        width = round(float(((corners[1] - corners[0]) ** 2).sum() ** 0.5))
        place = {"subject": index, "centre": [x, y], "width": width, "corners": corners.round(1).tolist()}
        line = f"{loaded.domain.subject} {index}: centre ({x}, {y}), frame {width} px wide"
        print(json.dumps({"file": str(photo), **place}) if as_json else line)
