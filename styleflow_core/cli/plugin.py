"""`styleflow plugin`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from styleflow_core.domain.registry import installed
from styleflow_core.errors import StyleFlowError
from styleflow_core.shell import command_line

app = Typer(help="Start and check a plugin for a new domain.")


@app.command()
def new(
    name: Annotated[str, Argument(help="The domain's name, in lower case.")],
    output: Annotated[
        Path | None, Option("-o", "--output", help="A new or empty folder. The default is styleflow-NAME.")
    ] = None,
) -> None:
    """Write an installable package, with tests and a small working example."""
    from styleflow_core.scaffold.package import write_plugin

    folder = output or Path(f"styleflow-{name}")
    write_plugin(name, folder)
    print(
        f"Wrote {folder}. Next:",
        "  " + command_line(["pip", "install", "-e", str(folder.resolve())]),
        f"  styleflow edit --domain {name} --seed 1 --set colour=blue -o disc.png",
        f"  styleflow plugin check {name}",
        sep="\n",
    )


@app.command()
def check(
    name: Annotated[str, Argument(help="An installed domain.")],
    model: Annotated[
        str | None, Option(help="Check only this model, by name or folder, and download what it needs.")
    ] = None,
    labellers: Annotated[
        list[str] | None, Option("--labeller", help="Check this attribute function too. Repeatable.")
    ] = None,
) -> None:
    """Run the checks that every domain must pass."""
    domain = installed().get(name)
    from styleflow_core.testing import checks_for

    counts = Counter[str]()
    for one in checks_for(domain, model, labellers or ()):
        outcome = one.run()
        counts[outcome.status] += 1
        print(f"{outcome.status:8}{one.name}" + (f": {outcome.reason}" if outcome.reason else ""), flush=True)
    print(", ".join(f"{counts[status]} {status}" for status in ("passed", "failed", "skipped")))
    if counts["failed"]:
        raise StyleFlowError(
            f"{name} fails {counts['failed']} check(s). Mend the first: others may follow from it."
        )
