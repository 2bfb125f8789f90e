"""Declarations that are stored as versioned JSON files."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, Self

from pydantic import ValidationError

from styleflow_core.domain.frozen import Frozen
from styleflow_core.errors import StyleFlowError
from styleflow_core.storage.atomic import write_text
from styleflow_core.storage.versions import require_version


class Document(Frozen):
    title: ClassVar[str]

    format_version: int = 1

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise StyleFlowError(f"{path} does not exist, so there is no {cls.title} there. Check the path.")
        return cls.parse(path.read_bytes(), path)

    @classmethod
    def is_in(cls, path: Path) -> bool:
        """Whether the file is such a document."""
        with suppress(StyleFlowError):
            return bool(cls.read(path))
        return False

    @classmethod
    def parse(cls, text: str | bytes, origin: Path) -> Self:
        try:
            content = json.loads(text)
            require_version(origin, content["format_version"], cls.model_fields["format_version"].default)
            return cls.model_validate(content)
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"]))
            raise StyleFlowError(f"{origin} is not a valid {cls.title} ({where}: {fault['msg']}).") from None
        except json.JSONDecodeError as error:
            raise StyleFlowError(
                f"{origin} is not a {cls.title}: its JSON breaks at line {error.lineno}, column {error.colno}."
            ) from None
        except (ValueError, KeyError, TypeError):
            raise StyleFlowError(
                f"{origin} is not a {cls.title}: it must be JSON with a format_version."
            ) from None

    def write(self, path: Path) -> None:
        text = self.model_dump_json(indent=2, exclude_none=True)
        one_line_lists = re.sub(
            r"\[\n[-+\d.e,\s]*\]", lambda numbers: json.dumps(json.loads(numbers[0])), text
        )
        write_text(path, one_line_lists + "\n")
