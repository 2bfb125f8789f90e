"""`styleflow ui`."""

from contextlib import suppress
from importlib.util import find_spec
from threading import Thread
from typing import Annotated

from typer import Option

from styleflow_core.cli.options import Device, ModelName
from styleflow_core.domain.registry import installed
from styleflow_core.errors import StyleFlowError
from styleflow_core.models.finding import find_model

EXTRA = ("fastapi", "uvicorn", "cachetools")


def ui(
    domain: Annotated[str | None, Option(help="The default offers every installed domain.")] = None,
    model: ModelName = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8642,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    device: Device = None,
) -> None:
    """Edit pictures live in a browser."""
    if not all(map(find_spec, EXTRA)):
        raise StyleFlowError("The editor needs the ui extra. In StyleFlow's folder, run: pip install '.[ui]'")
    domains = [installed().get(domain)] if domain else list(installed().domains.values())
    if not domains:
        raise StyleFlowError("No domain can be used. Install a plugin; `styleflow domains` names any fault.")
    if model is not None:
        if len(domains) > 1:
            raise StyleFlowError("A model belongs to one domain. Add --domain.")
        find_model(domains[0], model)
    import webbrowser

    from styleflow_core.web.server import EditorServer

    options = {name: value for name, value in (("model", model), ("device", device)) if value is not None}
    server = EditorServer([declared.name for declared in domains], options, port)
    print(f"The editor is at {server.url} (Ctrl+C stops it)", flush=True)
    if browser:  # some browsers do not return until they are closed
        Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.start()
