"""The base of every declaration."""

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    """Immutable, strict about field names, and built on first use so that importing stays quick."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
