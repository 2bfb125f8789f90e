"""The entry point. Commands import torch only when they run, so that help and listings answer at once."""

import atexit
import gc
import io
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated, Any

import typer

from styleflow_core.cli import evaluation, listing, models, paths, pictures, plugin, subjects, training, ui
from styleflow_core.errors import StyleFlowError, StyleFlowWarning

app = typer.Typer(
    help="Edit a picture by naming what should change.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    listing.domains,
    pictures.render,
    pictures.edit,
    pictures.sample,
    pictures.attributes,
    subjects.subjects,
    pictures.project,
    paths.sweep,
    paths.transfer,
    ui.ui,
    training.dataset,
    training.fit,
    evaluation.evaluate,
):
    app.command()(command)
training.train.command("rivals")(evaluation.train_rivals)
app.add_typer(training.train, name="train")
app.add_typer(models.app, name="models")
app.add_typer(plugin.app, name="plugin")


def _show_version(asked: bool) -> None:
    if asked:
        print("styleflow", version("styleflow-core"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the release and exit."),
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        # The process is ours. Importing torch makes many lasting objects, not worth searching for garbage
        # while they are made, nor again at exit.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows a pipe has a code page, with few letters
            sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    with warnings.catch_warnings():
        show_others = warnings.showwarning

        def show(message: Warning | str, *details: Any, **named: Any) -> None:
            if isinstance(message, StyleFlowWarning):
                print("warning:", message, file=sys.stderr)
            else:
                show_others(message, *details, **named)

        warnings.showwarning = show
        warnings.simplefilter("default", StyleFlowWarning)
        return _run(arguments if (sys.argv[1:] if arguments is None else arguments) else ["--help"])


def _run(arguments: Sequence[str] | None) -> int:
    """Given None, typer takes the process's own arguments, and on Windows expands their wildcards."""
    try:
        return app(arguments, prog_name="styleflow", standalone_mode=False) or 0
    except StyleFlowError as error:
        problem, status = str(error), 1
    except typer.TyperException as error:
        problem, status = f"{error.format_message().rstrip('.')}. See --help.", 2
    except OSError as error:
        problem, status = (
            f"{error.filename2 or error.filename or 'A file could not be used'}: {error.strerror}.",
            1,
        )
    print("error:", *problem.split("\n"), file=sys.stderr)
    return status
