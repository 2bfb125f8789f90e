"""`styleflow evaluate` and `train rivals`."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from styleflow_core.cli.batches import expand
from styleflow_core.cli.options import (
    Device,
    DomainName,
    FlowFile,
    GeneratorFile,
    ModelName,
    OutputFolder,
    Overwrite,
    load_model,
)
from styleflow_core.editing.methods import BASELINES

Baselines = Annotated[
    list[str] | None, Option("--rival", help=f"Only these of {', '.join(BASELINES)}. Repeatable.")
]
Pictures = Annotated[
    Literal["preview", "full", "bfloat16"],
    Option(
        help="What is scored. bfloat16 is the preview at half precision, which some processors run faster."
    ),
]
SearchPictures = Annotated[int, Option(min=1, help="How many edits judge each of a baseline's sets of rows.")]


def evaluate(
    domain: DomainName,
    output: OutputFolder,
    judge: Annotated[
        list[str] | None,
        Option(
            help="An attribute network that steers no edit, or one of the domain's labellers. If repeated, each"
            " attribute comes from the first that reads it."
        ),
    ] = None,
    photos: Annotated[
        list[Path] | None,
        Option(help="Score edits of these photos or folders, in place of seeds. Repeatable."),
    ] = None,
    groups: Annotated[
        Path | None, Option(help="A CSV table that puts photos in groups, to score each group too.")
    ] = None,
    seeds: Annotated[int, Option(min=2, help="How many pictures to edit.")] = 200,
    first_seed: Annotated[int, Option(min=0)] = 10_000,
    ablation_seeds: Annotated[int, Option(min=0, help="How many of them the ablations edit.")] = 40,
    rivals: Baselines = None,
    pictures: Pictures = "preview",
    data: Annotated[
        Path | None, Option(help="A folder from `dataset`, to fit baselines and ablations to.")
    ] = None,
    samples: Annotated[int, Option(min=20, help="How many to label, without --data.")] = 5000,
    search_pictures: SearchPictures = 8,
    model: ModelName = None,
    generator: GeneratorFile = None,
    flow: FlowFile = None,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Score a model's edits against the paper's baselines, or on real photos. Run it again to resume."""
    loaded = load_model(domain, model, device, generator, flow)
    if photos:
        from styleflow_core.api.evaluating import evaluate_photos

        scored = evaluate_photos(
            loaded, expand(photos), output, judge=judge, groups=groups, overwrite=overwrite
        )
        print(output / "photos.json", output / "sheets", sep="\n")
        for title, scores in (scored.edits | scored.groups).items():
            print(f"  {title}: {scores}")
        return
    from styleflow_core.api import evaluating

    report = evaluating.evaluate(
        loaded,
        output,
        judge=judge,
        seeds=seeds,
        first_seed=first_seed,
        ablation_seeds=ablation_seeds,
        rivals=rivals or list(BASELINES),
        pictures=pictures,
        data=data,
        samples=samples,
        search_pictures=search_pictures,
        overwrite=overwrite,
    )
    print(output / "report.json", output / "report.html", sep="\n")
    for baseline in dict.fromkeys(verdict.rival for verdict in report.verdicts):
        tally = Counter(verdict.outcome for verdict in report.verdicts if verdict.rival == baseline)
        print(
            f"  against {BASELINES[baseline]}: {tally['win']} won, {tally['tie']} tied, {tally['loss']} lost"
        )


def train_rivals(
    data: Annotated[Path, Argument(help="A folder from `dataset`.")],
    domain: DomainName,
    output: Annotated[
        Path | None, Option("-o", "--output", help="The default is `rivals` in the model's folder.")
    ] = None,
    rivals: Baselines = None,
    pictures: Pictures = "preview",
    search_pictures: SearchPictures = 8,
    model: ModelName = None,
    device: Device = None,
) -> None:
    """Fit the paper's baselines, for `edit --method`."""
    loaded = load_model(domain, model, device)
    from styleflow_core.evaluation.on_seeds import train_baselines

    chosen = rivals or list(BASELINES)
    print(
        train_baselines(
            loaded.parts, data, output, rivals=chosen, pictures=pictures, search_pictures=search_pictures
        )
    )
