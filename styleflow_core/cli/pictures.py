"""The commands that read and make pictures."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from styleflow_core.cli.batches import expand, names_a_file, numbered, of_seeds, plan_outputs, tagged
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
    Overwrite,
    Quality,
    Seeds,
    SubjectIndex,
    Truncation,
    checked_changes,
    declared_domain,
    load_model,
    one_source,
    parse_seeds,
)
from styleflow_core.cli.progress import projection_bar
from styleflow_core.cli.reports import Outcome, Report
from styleflow_core.cli.sample_table import SampleTable
from styleflow_core.domain.layer_map import parse_rows
from styleflow_core.editing.changes import Change
from styleflow_core.editing.methods import DEFAULT, METHODS
from styleflow_core.editing.sample_plans import TRIES, SamplePlan
from styleflow_core.errors import StyleFlowError, unknown
from styleflow_core.storage.outputs import check_output, protect_inputs

if TYPE_CHECKING:
    from PIL.Image import Image

    from styleflow_core.api.picture import Picture
    from styleflow_core.cli.edit_job import EditJob


def render(
    output: Output,
    domain: Annotated[str | None, Option(help="Not needed with --generator.")] = None,
    seed: Seeds = None,
    latent: Latent = None,
    truncation: Truncation = 0.7,
    model: ModelName = None,
    generator: GeneratorFile = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw seeds, or every code in a latent file."""
    one_source({"--seed": seed, "--latent": latent})
    seeds = parse_seeds(seed)
    if domain is not None:
        loaded = load_model(domain, model, device, generator)
        saved = loaded.from_latents(latent) if latent else []
        count, pictures = len(saved), saved or (loaded.from_seed(each, truncation) for each in seeds)
        images: Iterator[Image] = (picture.render() for picture in pictures)
    elif generator is not None:
        from styleflow_core.models.rendering import render_checkpoint

        count, images = render_checkpoint(generator, latent or seeds, truncation, device)
    else:
        raise StyleFlowError("Give --domain, or --generator with a checkpoint.")
    from styleflow_core.photos.saving import save_picture

    paths = numbered(output, latent.stem, count) if latent else of_seeds(output, seeds)
    _check_pictures(paths, [latent], overwrite)
    for image, path in zip(images, paths, strict=True):
        save_picture(image, path, overwrite=overwrite)
        print(path)


def edit(
    domain: DomainName,
    output: Output,
    photos: Annotated[list[Path] | None, Argument(help="Photos, or folders of them.")] = None,
    changes: Changes = None,
    seed: Seeds = None,
    latent: Latent = None,
    save_latent: Annotated[Path | None, Option(help="Also save the result as .npz, to edit further.")] = None,
    truncation: Truncation = 0.7,
    aligned: Aligned = False,
    subject: Annotated[
        str | None, Option(help="Which subject of a photo: a number, or all. The default is 0, the largest.")
    ] = None,
    quality: Quality = "balanced",
    mode: Annotated[
        Literal["accurate", "fast"], Option(help="fast encodes only once for all changes.")
    ] = "accurate",
    rows: Annotated[str | None, Option(help="The rows of W+ to change, like 0-3,7.")] = None,
    method: Annotated[
        str, Option(help=f"{', '.join(METHODS)}. All but the first are the paper's baselines.")
    ] = DEFAULT,
    mask: Annotated[Path | None, Option(help="A picture that is white where edits may show.")] = None,
    model: ModelName = None,
    generator: GeneratorFile = None,
    flow: FlowFile = None,
    encoder: EncoderFile = None,
    device: Device = None,
    as_json: Json = False,
    overwrite: Overwrite = False,
) -> None:
    """Change the named attributes and keep the rest."""
    asked = checked_changes(domain, model, changes)
    one_source({"PHOTO": photos or None, "--seed": seed, "--latent": latent})
    if not asked:
        raise StyleFlowError("Nothing to change. Add --set NAME=VALUE; `styleflow domains` lists the names.")
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if subject is not None and subject != "all" and not subject.isdecimal():
        raise StyleFlowError(f"--subject cannot be {subject!r}. Use a number, or all.")
    seeds = parse_seeds(seed)
    inputs = expand(photos or ())
    outputs = plan_outputs(inputs, output) if inputs else []
    protect_inputs(outputs, [mask])
    one_file = names_a_file(output)
    if save_latent and (save_latent.suffix.lower() != ".npz" or len(inputs) > 1):
        raise StyleFlowError("--save-latent takes an .npz file, and one picture.")
    if save_latent:
        _check_latent(save_latent, [*inputs, latent, mask], overwrite)
    chosen_rows = parse_rows(rows) if rows is not None else None
    loaded = load_model(domain, model, device, generator, flow, encoder)
    from styleflow_core.cli.edit_job import EditJob

    job = EditJob(
        loaded,
        asked,
        mode,
        chosen_rows,
        mask,
        None if subject is None else "all" if subject == "all" else int(subject),
        aligned,
        quality,
        method=method,
    )
    report = Report(as_json)

    def finish(source: Path | None, path: Path, edited: "Picture", outcomes: Sequence[Outcome]) -> None:
        report.picture(source, path, outcomes)
        if save_latent:
            edited.save_latent(save_latent, overwrite=overwrite)
            print(save_latent, file=sys.stderr if as_json else sys.stdout)

    def edit_photo(index: int) -> None:
        photo, path = inputs[index], outputs[index]
        if not (one_file or save_latent) and (outcomes := job.done(photo, path)):
            report.picture(photo, path, outcomes, up_to_date=True)
        else:
            finish(photo, path, *_edited_photo(job, photo, path, overwrite))

    if inputs:
        _each(inputs, edit_photo, report)
    else:
        from styleflow_core.training.workers import share

        saved = loaded.from_latents(latent, quality=quality) if latent else []
        paths = numbered(output, latent.stem, len(saved)) if latent else of_seeds(output, seeds)
        if save_latent and len(paths) > 1:
            raise StyleFlowError(f"--save-latent takes one picture, and {latent or seed} gives {len(paths)}.")
        _check_pictures(paths, [latent, mask], overwrite)
        for index, path in share(list(enumerate(paths))):
            edited, outcomes = job.apply(
                saved[index] if saved else loaded.from_seed(seeds[index], truncation)
            )
            edited.save(path, overwrite=overwrite)
            finish(latent, path, edited, outcomes)
    report.finish()


def sample(
    domain: DomainName,
    output: Output,
    changes: Annotated[
        list[str] | None,
        Option("--set", help="NAME=VALUE, a list like NAME=A,B,C, or a range like NAME=1..5."),
    ] = None,
    count: Annotated[int, Option("-n", "--count", min=1, max=1_000_000)] = 1,
    pair: Annotated[
        str | None, Option(help="Give each picture without and with this attribute: NAME, or NAME=A,B.")
    ] = None,
    latents: Annotated[bool, Option("--latents", help="Save each picture's latent beside it.")] = False,
    tries: Annotated[
        int, Option(min=1, help="The most draws for a picture that misses a condition.")
    ] = TRIES,
    seed: Annotated[int, Option(min=0)] = 0,
    truncation: Truncation = 0.7,
    model: ModelName = None,
    generator: GeneratorFile = None,
    flow: FlowFile = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw new pictures that have the given attributes. A folder also gets labels.csv."""
    asked = [Change.parse(text) for text in changes or ()]
    SamplePlan.of(declared_domain(domain, model), asked, pair)  # for its mistakes, before the model is loaded
    paths, one_file = numbered(output, f"sample{seed}", count), names_a_file(output)
    if pair and one_file:
        raise StyleFlowError(f"A pair cannot go into the one file {output}. Give a folder.")
    if pair:
        paths = [path.with_stem(f"{path.stem}-{side}") for path in paths for side in "ab"]
    table = None if one_file else SampleTable(output, overwrite=overwrite)
    pictures = load_model(domain, model, device, generator, flow).sample(
        count, *asked, pair=pair, tries=tries, seed=seed, truncation=truncation
    )
    from styleflow_core.photos.metadata import our_record

    report, written = Report(), list[Path]()
    try:
        for index, (picture, path) in enumerate(zip(pictures, paths, strict=True)):
            if not one_file and path.exists() and our_record(path) != picture.record():
                path = tagged(path, json.dumps(picture.record()).encode())  # another run's sample stays
            picture.save(path, overwrite=overwrite)
            written.append(path)
            if latent := path.with_suffix(".npz") if latents else None:
                picture.save_latent(latent, overwrite=overwrite)
            if table:
                table.add(picture, path, latent, written[index - index % 2].stem if pair else None)
            report.picture(None, path, [each for each in picture.conditions if not each.on_target])
    finally:
        if table and written:  # so that a run that is stopped leaves its pictures labelled
            table.write()
    report.finish()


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

    def measure(index: int) -> None:
        values = loaded.attributes(inputs[index], subject=subject, aligned=aligned)
        short = json.loads(
            json.dumps(values), parse_float=lambda text: round(float(text), 4 if as_json else 2)
        )
        line = f"{inputs[index]}: " + " ".join(
            f"{name}={value}".replace(" ", "") for name, value in short.items()
        )
        print(json.dumps({"file": str(inputs[index]), "attributes": short}) if as_json else line, flush=True)

    report = Report()
    _each(inputs, measure, report)
    report.finish()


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
    overwrite: Overwrite = False,
) -> None:
    """Find a photo's latent, and save it with the photo as .npz for `edit --latent`."""
    if output.suffix.lower() != ".npz":
        raise StyleFlowError(f"{output} must end in .npz.")
    _check_latent(output, [photo], overwrite)
    loaded = load_model(domain, model, device, generator, encoder=encoder)
    with projection_bar() as progress:
        picture = loaded.from_photo(
            photo, subject=subject, aligned=aligned, quality=quality, progress=progress
        )
    picture.save_latent(output, overwrite=overwrite)
    print(output)


def _edited_photo(
    job: "EditJob", photo: Path, output: Path, overwrite: bool
) -> tuple["Picture", list[Outcome]]:
    with projection_bar() as progress:
        edited, outcomes = job.run(photo, output, progress, overwrite=overwrite)
    found = len(edited.frames)
    if found > 1 and all(outcome.subject is None for outcome in outcomes):
        advice = "`styleflow subjects` numbers them, and --subject or --set N:NAME=VALUE chooses"
        print(f"{photo} has {found} subjects. The largest was edited; {advice}.", file=sys.stderr)
    return edited, outcomes


def _each(inputs: Sequence[Path], work: Callable[[int], None], report: Report) -> None:
    """Among several inputs, a bad one is reported and the rest go on."""
    from tqdm import tqdm

    from styleflow_core.training.workers import share

    for index in tqdm(share(range(len(inputs))), unit="photo", disable=len(inputs) == 1 or None):
        try:
            work(index)
        except StyleFlowError as error:
            report.errors += 1
            named = inputs[index].name in str(error)
            tqdm.write(f"error: {error}" if named else f"error: {inputs[index]}: {error}", sys.stderr)


def _check_pictures(outputs: Sequence[Path], inputs: Sequence[Path | None], overwrite: bool) -> None:
    """All of them, before the first is drawn."""
    from styleflow_core.photos.metadata import is_our_picture

    for output in outputs:
        check_output(output, is_our_picture, inputs, overwrite=overwrite)


def _check_latent(output: Path, inputs: Sequence[Path | None], overwrite: bool) -> None:
    from styleflow_core.models.saved_latent import is_our_latent

    check_output(output, is_our_latent, inputs, overwrite=overwrite)
