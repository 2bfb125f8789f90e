"""`styleflow sweep` and `transfer`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from styleflow_core.cli.batches import is_picture_name
from styleflow_core.cli.options import (
    Aligned,
    Changes,
    Device,
    DomainName,
    FlowFile,
    GeneratorFile,
    Latent,
    ModelName,
    OutputFile,
    Overwrite,
    Quality,
    Seed,
    SubjectIndex,
    Truncation,
    checked_changes,
    declared_domain,
    load_model,
    one_source,
)
from styleflow_core.cli.progress import projection_bar
from styleflow_core.cli.reports import Report
from styleflow_core.errors import StyleFlowError
from styleflow_core.storage.outputs import check_output

if TYPE_CHECKING:
    from styleflow_core.api.model import Model
    from styleflow_core.api.picture import Picture

Photo = Annotated[Path | None, Argument(help="The photo to edit.")]


def sweep(
    domain: DomainName,
    output: Annotated[
        Path, Option("-o", "--output", help="A picture for a strip or grid, or a .gif or .mp4.")
    ],
    over: Annotated[list[str], Option(help="NAME=FIRST..LAST, with more stops if wanted. Twice for a grid.")],
    photo: Photo = None,
    seed: Seed = None,
    latent: Latent = None,
    frames: Annotated[int | None, Option(min=2, help="The default is 5, or 24 in an animation.")] = None,
    size: Annotated[int, Option(min=32, max=4096, help="The longer side of each frame.")] = 384,
    changes: Changes = None,
    truncation: Truncation = 0.7,
    aligned: Aligned = False,
    subject: SubjectIndex = 0,
    quality: Quality = "balanced",
    model: ModelName = None,
    generator: GeneratorFile = None,
    flow: FlowFile = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Move one or two attributes through a range, after any --set."""
    asked = checked_changes(domain, model, changes)
    ranges = [_range(text) for text in over]
    if len(ranges) > 2 or any(len(stops) < 2 for _, stops in ranges):
        raise StyleFlowError("Write --over NAME=FIRST..LAST, once or twice.")
    checked_changes(domain, model, [f"{name}={stop}" for name, stops in ranges for stop in stops])
    animated = output.suffix.lower() in (".gif", ".mp4")
    if not (animated or is_picture_name(output)):
        raise StyleFlowError(f"{output} must have a picture's suffix, or be a .gif or .mp4.")
    one_source({"PHOTO": photo, "--seed": seed, "--latent": latent})
    from styleflow_core.photos.sheets import is_our_sheet

    check_output(output, is_our_sheet, [photo, latent], overwrite=overwrite)
    loaded = load_model(domain, model, device, generator, flow)
    from styleflow_core.api.sweeps import Axis, save_sweep
    from styleflow_core.cli.edit_job import EditJob

    opened = _start(loaded, photo, seed, latent, truncation, subject, aligned, quality)
    start, outcomes = EditJob(loaded, asked).apply(opened)
    across = Axis(*ranges[0], frames or (24 if animated else 5))
    down = Axis(*ranges[1], 3 if animated else frames or 5) if len(ranges) == 2 else None
    save_sweep(start, across, down, output, size, overwrite=overwrite)
    report = Report()
    report.picture(photo or latent, output, outcomes)
    report.finish()


def transfer(
    domain: DomainName,
    output: OutputFile,
    copy: Annotated[list[str], Option(help="The attributes to take, with commas between.")],
    photo: Photo = None,
    seed: Seed = None,
    latent: Latent = None,
    source: Annotated[
        Path | None, Option("--from", help="The photo or latent file to take them from.")
    ] = None,
    source_seed: Annotated[int | None, Option("--from-seed", min=0)] = None,
    truncation: Truncation = 0.7,
    aligned: Aligned = False,
    subject: SubjectIndex = 0,
    quality: Quality = "balanced",
    model: ModelName = None,
    generator: GeneratorFile = None,
    flow: FlowFile = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Copy chosen attributes from one picture to another."""
    declared = declared_domain(domain, model)
    names = [declared.attribute(name).name for text in copy for name in text.split(",")]
    one_source({"PHOTO": photo, "--seed": seed, "--latent": latent})
    one_source({"--from": source, "--from-seed": source_seed})
    if not is_picture_name(output):
        raise StyleFlowError(f"{output} must have a picture's suffix.")
    from styleflow_core.photos.metadata import is_our_picture

    check_output(output, is_our_picture, [photo, latent, source], overwrite=overwrite)
    loaded = load_model(domain, model, device, generator, flow)
    if source and is_picture_name(source):
        values = loaded.attributes(source, aligned=aligned)
    else:
        values = (
            loaded.from_latent(source) if source else loaded.from_seed(source_seed or 0, truncation)
        ).attributes
    result = _start(loaded, photo, seed, latent, truncation, subject, aligned, quality).transfer(
        values, *names
    )
    result.save(output, overwrite=overwrite)
    report = Report()
    report.picture(photo or latent, output, result.edits[-len(names) :])
    report.finish()


def _range(text: str) -> tuple[str, list[str]]:
    """In -20..+20 the plus is only a sign."""
    name, _, stops = text.partition("=")
    return name.strip(), [stop.strip().removeprefix("+") for stop in stops.split("..")]


def _start(
    model: "Model",
    photo: Path | None,
    seed: int | None,
    latent: Path | None,
    truncation: float,
    subject: int,
    aligned: bool,
    quality: str,
) -> "Picture":
    if photo is None:
        return model.from_latent(latent) if latent else model.from_seed(seed or 0, truncation)
    with projection_bar() as progress:
        return model.from_photo(photo, subject=subject, aligned=aligned, quality=quality, progress=progress)
