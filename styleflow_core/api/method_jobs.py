"""Photo after photo, edited by a named method."""

from dataclasses import dataclass

from styleflow_core.api.photo_edits import EditJob
from styleflow_core.api.picture import Picture
from styleflow_core.evaluation.methods import DEFAULT


@dataclass(frozen=True, eq=False)
class MethodJob(EditJob):
    method: str = DEFAULT

    def apply(self, picture: Picture) -> Picture:
        return picture.edit(*self.changes, mode=self.mode, rows=self.rows, method=self.method)
