"""The commands that read and make pictures."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from styleflow_core.api.batches import expand, is_picture_name, plan_outputs
from styleflow_core.cli.options import (
    Aligned,
    Changes,
    Device,
    DomainName,
    EncoderFile,
    FlowFile,
    GeneratorFile,
    Json,
    Labellers,
    Latent,
    ModelName,
    Output,
    OutputFile,
    Quality,
    Seed,
    SubjectIndex,
    Truncation,
    checked_changes,
    load_model,
    one_source,
)
from styleflow_core.cli.progress import projection_bar
from styleflow_core.domain.layer_map import parse_rows
from styleflow_core.errors import StyleFlowError, unknown
from styleflow_core.evaluation.methods import DEFAULT, METHODS
from styleflow_core.storage.inputs import refuse_to_overwrite

if TYPE_CHECKING:
    from PIL.Image import Image

    from styleflow_core.api.photo_edits import EditJob
    from styleflow_core.api.picture import Picture


def render(
    output: Output,
    domain: Annotated[str | None, Option(help="Not needed with --generator.")] = None,
    seed: Seed = None,
    latent: Latent = None,
    truncation: Truncation = 0.7,
    model: ModelName = None,
    generator: GeneratorFile = None,
    device: Device = None,
) -> None:
    """Draw a seed, or every code in a latent file."""
    one_source({"--seed": seed, "--latent": latent})
    if domain is not None:
        loaded = load_model(domain, model, device, generator)
        pictures = loaded.from_latents(latent) if latent else [loaded.from_seed(seed or 0, truncation)]
        count = len(pictures)
        images: Iterator[Image] = (picture.render() for picture in pictures)
    elif generator is not None:
        from styleflow_core.api.rendering import render_checkpoint

        count, images = render_checkpoint(generator, latent or seed or 0, truncation, device)
    else:
        raise StyleFlowError("Give --domain, or --generator with a checkpoint.")
    from styleflow_core.photos.saving import save_picture

    for image, path in zip(
        images, _numbered(output, latent.stem if latent else f"seed{seed}", count), strict=True
    ):
        save_picture(image, path, None)
        print(path)


def edit(
    domain: DomainName,
    output: Output,
    photos: Annotated[list[Path] | None, Argument(help="Photos, or folders of them.")] = None,
    changes: Changes = None,
    seed: Seed = None,
    latent: Latent = None,
    save_latent: Annotated[Path | None, Option(help="Also save the result as .npz, to edit further.")] = None,
    truncation: Truncation = 0.7,
    aligned: Aligned = False,
    subject: Annotated[
        str, Option(help="Which subject of a photo: a number, 0 being the largest, or all.")
    ] = "0",
    quality: Quality = "balanced",
    mode: Annotated[
        Literal["accurate", "fast"], Option(help="fast encodes only once for all changes.")
    ] = "accurate",
    rows: Annotated[str | None, Option(help="The rows of W+ to change, like 0-3,7.")] = None,
    method: Annotated[
        str, Option(help=f"{', '.join(METHODS)}. All but the first are the paper's rivals.")
    ] = DEFAULT,
    mask: Annotated[Path | None, Option(help="A picture that is white where edits may show.")] = None,
    model: ModelName = None,
    generator: GeneratorFile = None,
    flow: FlowFile = None,
    encoder: EncoderFile = None,
    device: Device = None,
) -> None:
    """Change the named attributes and keep the rest."""
    asked = checked_changes(domain, model, changes)
    one_source({"PHOTO": photos or None, "--seed": seed, "--latent": latent})
    if not asked:
        raise StyleFlowError("Nothing to change. Add --set NAME=VALUE; `styleflow domains` lists the names.")
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if subject != "all" and not subject.isdecimal():
        raise StyleFlowError(f"--subject cannot be {subject!r}. Use a number, or all.")
    inputs = expand(photos or ())
    outputs = plan_outputs(inputs, output) if inputs else [output]
    for path in (*outputs, *filter(None, [save_latent])):
        refuse_to_overwrite(path, [latent, mask])
    if save_latent and (save_latent.suffix.lower() != ".npz" or len(inputs) > 1 or subject == "all"):
        raise StyleFlowError("--save-latent takes an .npz file, and one picture with one subject.")
    chosen_rows = parse_rows(rows) if rows is not None else None
    loaded = load_model(domain, model, device, generator, flow, encoder)
    from styleflow_core.api.photo_edits import EditJob

    job = EditJob(
        loaded,
        asked,
        mode,
        chosen_rows,
        mask,
        "all" if subject == "all" else int(subject),
        aligned,
        quality,
        method=method,
    )
    if inputs:
        _edit_photos(
            job, inputs, outputs, save_latent, resume=not is_picture_name(output) and not save_latent
        )
        return
    from styleflow_core.training.workers import share

    pictures = loaded.from_latents(latent) if latent else [loaded.from_seed(seed or 0, truncation)]
    if save_latent and len(pictures) > 1:
        raise StyleFlowError(f"--save-latent takes one picture, and {latent} holds {len(pictures)}.")
    paths = _numbered(output, latent.stem if latent else f"seed{seed}", len(pictures))
    for picture, path in share(list(zip(pictures, paths, strict=True))):
        edited = job.apply(picture)
        edited.save(path, mask)
        _finish(edited, path, len(asked), save_latent)


def sample(
    domain: DomainName,
    output: Output,
    changes: Changes = None,
    count: Annotated[int, Option("-n", "--count", min=1)] = 1,
    seed: Annotated[int, Option(min=0)] = 0,
    truncation: Truncation = 0.7,
    model: ModelName = None,
    generator: GeneratorFile = None,
    flow: FlowFile = None,
    device: Device = None,
) -> None:
    """Draw new pictures that have the given attributes."""
    asked = checked_changes(domain, model, changes)
    paths = _numbered(output, f"sample{seed}", count)
    pictures = load_model(domain, model, device, generator, flow).sample(
        count, *asked, seed=seed, truncation=truncation
    )
    for picture, path in zip(pictures, paths, strict=True):
        picture.save(path)
        print(path, flush=True)


def attributes(
    domain: DomainName,
    photos: Annotated[list[Path], Argument(help="Photos, or folders of them.")],
    as_json: Json = False,
    aligned: Aligned = False,
    subject: SubjectIndex = 0,
    labellers: Labellers = None,
    model: ModelName = None,
    device: Device = None,
) -> None:
    """Measure the attributes of photos."""
    inputs = expand(photos)
    loaded = load_model(domain, model, device, labellers=labellers)

    def report(index: int) -> None:
        values = loaded.attributes(inputs[index], subject=subject, aligned=aligned)
        short = json.loads(
            json.dumps(values), parse_float=lambda text: round(float(text), 4 if as_json else 2)
        )
        line = f"{inputs[index]}: " + " ".join(
            f"{name}={value}".replace(" ", "") for name, value in short.items()
        )
        print(json.dumps({"file": str(inputs[index]), "attributes": short}) if as_json else line, flush=True)

    _each(inputs, report)


def project(
    domain: DomainName,
    photo: Path,
    output: OutputFile,
    aligned: Aligned = False,
    subject: SubjectIndex = 0,
    quality: Quality = "balanced",
    model: ModelName = None,
    generator: GeneratorFile = None,
    encoder: EncoderFile = None,
    device: Device = None,
) -> None:
    """Find a photo's latent, and save it with the photo as .npz for `edit --latent`."""
    if output.suffix.lower() != ".npz":
        raise StyleFlowError(f"{output} must end in .npz.")
    loaded = load_model(domain, model, device, generator, encoder=encoder)
    with projection_bar() as progress:
        picture = loaded.from_photo(
            photo, subject=subject, aligned=aligned, quality=quality, progress=progress
        )
    picture.save_latent(output)
    print(output)


def _edit_photos(
    job: "EditJob", inputs: Sequence[Path], outputs: Sequence[Path], save_latent: Path | None, *, resume: bool
) -> None:
    def edit_one(index: int) -> None:
        photo, output = inputs[index], outputs[index]
        if resume and job.is_done(photo, output):
            print(f"{output} is up to date")
            return
        with projection_bar() as progress:
            edited, found = job.run(photo, output, progress)
        if found > 1 and job.subject == 0:
            print(
                f"{photo} has {found} subjects. The largest was edited; --subject chooses.", file=sys.stderr
            )
        for picture in edited:
            _finish(picture, output, len(job.changes), save_latent)

    _each(inputs, edit_one)


def _each(inputs: Sequence[Path], work: Callable[[int], None]) -> None:
    """Among several inputs, a bad one is reported and the rest go on."""
    from tqdm import tqdm

    from styleflow_core.training.workers import share

    failures = 0
    for index in tqdm(share(range(len(inputs))), unit="photo", disable=len(inputs) == 1 or None):
        try:
            work(index)
        except StyleFlowError as error:
            failures += 1
            named = inputs[index].name in str(error)
            tqdm.write(f"error: {error}" if named else f"error: {inputs[index]}: {error}", sys.stderr)
    if failures:
        raise Exit(1)


def _finish(picture: "Picture", path: Path, new_edits: int, save_latent: Path | None) -> None:
    print(path, *picture.edits[-new_edits:], sep="\n  ", flush=True)
    if save_latent:
        picture.save_latent(save_latent)
        print(save_latent)


def _numbered(output: Path, stem: str, count: int) -> list[Path]:
    if count == 1:
        return [output if is_picture_name(output) else output / f"{stem}.png"]
    if is_picture_name(output):
        raise StyleFlowError(f"{count} pictures cannot go into the one file {output}. Give a folder.")
    return [output / f"{stem}-{index:04d}.png" for index in range(count)]
