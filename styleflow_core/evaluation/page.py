"""The report as one web page that needs no other file."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from styleflow_core.editing.methods import DEFAULT, METHODS
from styleflow_core.evaluation.ablations import ABLATIONS
from styleflow_core.evaluation.records import Record
from styleflow_core.evaluation.report import Report
from styleflow_core.storage.atomic import write_text


def write_page(report: Report, records: Sequence[Record], path: Path) -> None:
    templates = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"titles": METHODS | ABLATIONS, "DEFAULT": DEFAULT}
    illustrated = [record for record in records if record.picture]
    write_text(path, templates.get_template("page.html").render(report=report, illustrated=illustrated))
