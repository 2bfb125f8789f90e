"""`styleflow learn`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from styleflow_core.cli.options import Aligned, Device, DomainName, ModelName, OutputFolder, Overwrite
from styleflow_core.domain.registry import installed
from styleflow_core.shell import command_line


def learn(
    names: Annotated[
        list[str], Argument(metavar="NAME", help="The new attribute. A table can teach several.")
    ],
    domain: DomainName,
    output: OutputFolder,
    yes: Annotated[Path | None, Option(help="A folder of about 20 pictures that have it.")] = None,
    no: Annotated[Path | None, Option(help="As many that lack it, and are otherwise alike.")] = None,
    labels: Annotated[
        Path | None,
        Option(help="In place of the folders: a CSV table of file and NAME, a number or a choice."),
    ] = None,
    model: ModelName = None,
    aligned: Aligned = False,
    device: Device = None,
    overwrite: Overwrite = False,
) -> None:
    """Add an attribute of your own to a model, from example pictures."""
    declared = installed().get(domain)
    from styleflow_core.api import learning

    outcomes = learning.learn(
        names,
        declared,
        output,
        yes=yes,
        no=no,
        labels=labels,
        model=model,
        aligned=aligned,
        device=device,
        overwrite=overwrite,
    )
    print(*outcomes, sep="\n")
    folder = f"./{output}" if str(output) in declared.models else str(output)
    edit = ["styleflow", "edit", "--domain", declared.name, "--model", folder, *outcomes[0].example]
    print("Try it:", command_line([*edit, "-o", "edited.png"]))
