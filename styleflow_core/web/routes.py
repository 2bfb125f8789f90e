"""The requests that the page makes. Each hands one job to the worker."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from pydantic import Field

from styleflow_core.api.picture import Picture
from styleflow_core.api.sweeps import Axis, save_sweep
from styleflow_core.domain.registry import installed
from styleflow_core.errors import unknown
from styleflow_core.web import saved_work
from styleflow_core.web.guard import UPLOADS
from styleflow_core.web.recipes import ChangeText, Recipe
from styleflow_core.web.reproduction import reproduction
from styleflow_core.web.saved_work import History
from styleflow_core.web.studio import Studio
from styleflow_core.web.uploads import Upload, open_upload, read_upload, received
from styleflow_core.web.views import for_screen, model_view, picture_view
from styleflow_core.web.worker import Progress, Worker

router = APIRouter()


class PreviewOrder(Recipe):
    dragged: ChangeText | None = None
    """A change that is still under the pointer. It gets one attempt, and is not kept."""


class SweepOrder(Recipe):
    name: str
    stops: tuple[ChangeText, ...] = Field(max_length=16)
    frames: int = Field(ge=2, le=120)


@dataclass(frozen=True)
class ReportingAxis(Axis):
    progress: Progress

    def pictures(self, start: Picture) -> Iterator[tuple[Picture, str]]:
        for index, frame in enumerate(super().pictures(start)):
            self.progress(index / self.frames)
            yield frame


@dataclass(frozen=True)
class Lane:
    """Named by the page, with a random part so that no two tabs share one."""

    worker: Worker
    name: object

    async def run(self, work: Callable[[Progress], Any]) -> Any:
        return await self.worker.run(self.name, work)

    async def download(self, suffix: str, write: Callable[[Path, Progress], None]) -> Response:
        def content(progress: Progress) -> bytes:
            with TemporaryDirectory(prefix="styleflow-") as folder:
                path = Path(folder, f"export{suffix}")
                write(path, progress)
                return path.read_bytes()

        return Response(await self.run(content), media_type="application/octet-stream")


async def _lane(request: Request, x_lane: Annotated[str | None, Header()] = None) -> Lane:
    return Lane(request.app.state.worker, x_lane or object())


async def _studio(request: Request, domain: str) -> Studio:
    studios = request.app.state.studios
    if domain not in studios:
        raise unknown("domain", domain, studios)
    return studios[domain]


InLane = Annotated[Lane, Depends(_lane)]
InStudio = Annotated[Studio, Depends(_studio)]


@router.get("/domains")
async def domains(request: Request) -> dict[str, list[str]]:
    return {"domains": list(request.app.state.studios), "problems": list(installed().problems.values())}


@router.get("/job")
async def job_progress(lane: InLane) -> float:
    return lane.worker.share_done(lane.name)


@router.delete("/job")
async def cancel_job(lane: InLane) -> None:
    lane.worker.cancel(lane.name)


@router.get("/domains/{domain}")
async def model(studio: InStudio, lane: InLane) -> dict[str, Any]:
    return await lane.run(lambda _: model_view(studio.model) | {"key_prefix": studio.key_prefix})


@router.post("/domains/{domain}/describe")
async def describe(recipe: Recipe, studio: InStudio, lane: InLane) -> dict[str, Any]:
    view = await lane.run(lambda progress: picture_view(studio.model, studio.picture(recipe, progress)))
    return view | asdict(reproduction(studio.domain, studio.options, recipe))


@router.post("/domains/{domain}/preview")
async def preview(order: PreviewOrder, studio: InStudio, lane: InLane) -> Response:
    def draw(progress: Progress) -> bytes:
        picture = studio.picture(order, progress)
        return for_screen((picture.edit(order.dragged, checks=1) if order.dragged else picture).preview())

    return Response(await lane.run(draw), media_type="image/jpeg")


@router.post("/domains/{domain}/image")
async def image(recipe: Recipe, studio: InStudio, lane: InLane) -> Response:
    content = await lane.run(lambda progress: for_screen(studio.picture(recipe, progress).image()))
    return Response(content, media_type="image/jpeg")


@router.post("/domains/{domain}/picture.{suffix}")
async def export_picture(
    suffix: Literal["png", "jpg", "webp"], recipe: Recipe, studio: InStudio, lane: InLane
) -> Response:
    return await lane.download(
        f".{suffix}", lambda path, progress: studio.picture(recipe, progress).save(path)
    )


@router.post("/domains/{domain}/latent.npz")
async def export_latent(recipe: Recipe, studio: InStudio, lane: InLane) -> Response:
    return await lane.download(
        ".npz", lambda path, progress: studio.picture(recipe, progress).save_latent(path)
    )


@router.post("/domains/{domain}/sweep.{suffix}")
async def export_sweep(
    suffix: Literal["png", "gif", "mp4"], order: SweepOrder, studio: InStudio, lane: InLane
) -> Response:
    def write(path: Path, progress: Progress) -> None:
        axis = ReportingAxis(order.name, order.stops, order.frames, progress)
        save_sweep(studio.picture(order, progress), axis, None, path)

    return await lane.download(f".{suffix}", write)


@router.post("/domains/{domain}/work" + saved_work.SUFFIX)
async def export_work(history: History, studio: InStudio, lane: InLane) -> Response:
    return await lane.download(saved_work.SUFFIX, lambda path, _: saved_work.save_work(studio, history, path))


@router.post(UPLOADS + "{domain}/open")
async def open_file(
    upload: Annotated[Upload, Query()], request: Request, studio: InStudio, lane: InLane
) -> History:
    async with received(upload, request.stream()) as path:
        return await lane.run(lambda progress: open_upload(studio, upload, path, progress))


@router.post(UPLOADS + "{domain}/attributes")
async def read_file(
    upload: Annotated[Upload, Query()], request: Request, studio: InStudio, lane: InLane
) -> dict[str, Any]:
    async with received(upload, request.stream()) as path:
        return await lane.run(lambda _: read_upload(studio, upload, path))
