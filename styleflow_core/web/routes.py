"""The requests that the page makes. Each hands one job to the worker."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from pydantic import Field

from styleflow_core.api.picture import Picture
from styleflow_core.api.sweeps import Axis, save_sweep
from styleflow_core.domain.registry import installed
from styleflow_core.errors import unknown
from styleflow_core.photos.photo import Photo
from styleflow_core.projection.projectors import STEPS
from styleflow_core.web import saved_work, views
from styleflow_core.web.brush import mask_of
from styleflow_core.web.guard import MOST_UPLOAD_BYTES, UPLOADS
from styleflow_core.web.recipes import MOST_STEPS, ChangeText, Recipe, Sent
from styleflow_core.web.reproduction import reproduction
from styleflow_core.web.saved_work import History
from styleflow_core.web.scratch import scratch_folder
from styleflow_core.web.studio import Studio
from styleflow_core.web.uploads import (
    ForgottenUpload,
    NewUpload,
    Upload,
    open_upload,
    read_upload,
    restore_upload,
)
from styleflow_core.web.worker import Progress, Worker

router = APIRouter()
PictureSuffix = Literal["png", "jpg", "webp"]


class DescriptionOrder(Recipe):
    reported: int = Field(0, ge=0)
    """How many of the last changes to report."""


class Drag(Sent):
    """Where a slider is held: a share of the way between two knots, as `previews` has them."""

    first: ChangeText | None
    second: ChangeText | None = None
    share: float = Field(0, ge=0, le=1)


class PreviewOrder(Recipe):
    dragged: Drag | None = None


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
            with scratch_folder() as folder:
                write(path := folder / f"export{suffix}", progress)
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
async def domains(request: Request) -> dict[str, Any]:
    return {
        "domains": [
            views.domain_view(installed().get(name), studio.options.get("model"))
            for name, studio in request.app.state.studios.items()
        ],
        "problems": list(installed().problems.values()),
        "qualities": list(STEPS),
        "most_upload_bytes": MOST_UPLOAD_BYTES,
        "most_steps": MOST_STEPS,
    }


@router.get("/job")
async def job_progress(lane: InLane) -> float:
    return lane.worker.share_done(lane.name)


@router.delete("/job")
async def cancel_job(lane: InLane) -> None:
    lane.worker.cancel(lane.name)


@router.get("/domains/{domain}")
async def model(studio: InStudio, lane: InLane) -> dict[str, Any]:
    return await lane.run(lambda _: views.model_view(studio.model))


@router.post("/domains/{domain}/describe")
async def describe(order: DescriptionOrder, studio: InStudio, lane: InLane) -> dict[str, Any]:
    return await lane.run(
        lambda progress: views.picture_view(
            studio.model, studio.picture(order, progress), order, order.reported
        )
    )


@router.post("/domains/{domain}/preview")
async def preview(order: PreviewOrder, studio: InStudio, lane: InLane) -> Response:
    def draw(progress: Progress) -> bytes:
        picture, previews = studio.picture(order, progress), studio.shelf(order.origin).previews
        if drag := order.dragged:
            shown = previews.between(picture, drag.first, drag.second, drag.share)
        else:
            shown = previews.of(picture) if picture.state.mask is None else picture.preview()
        return views.for_screen(Photo.from_image(shown))

    return Response(await lane.run(draw), media_type="image/jpeg")


@router.post("/domains/{domain}/image")
async def image(recipe: Recipe, studio: InStudio, lane: InLane) -> Response:
    content = await lane.run(lambda progress: views.for_screen(studio.picture(recipe, progress).photo()))
    return Response(content, media_type="image/jpeg")


@router.post("/domains/{domain}/zoomed")
async def zoomed(recipe: Recipe, studio: InStudio, lane: InLane) -> Response:
    content = await lane.run(lambda progress: views.for_zoom(studio.picture(recipe, progress).photo()))
    return Response(content, media_type="image/png")


@router.post("/domains/{domain}/commands.{suffix}")
async def commands(suffix: PictureSuffix, recipe: Recipe, studio: InStudio) -> dict[str, Any]:
    return asdict(reproduction(studio.domain, studio.options, recipe, suffix))


@router.post("/domains/{domain}/picture.{suffix}")
async def export_picture(suffix: PictureSuffix, recipe: Recipe, studio: InStudio, lane: InLane) -> Response:
    return await lane.download(
        f".{suffix}", lambda path, progress: studio.picture(recipe, progress).save(path)
    )


@router.post("/domains/{domain}/mask.png")
async def export_mask(recipe: Recipe, studio: InStudio, lane: InLane) -> Response:
    return await lane.download(
        ".png", lambda path, _: mask_of(recipe.strokes, studio.start(recipe.origin).size).save(path)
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


@router.post(UPLOADS + "open")
async def open_file(upload: Annotated[NewUpload, Query()], request: Request, lane: InLane) -> dict[str, Any]:
    studios, content = list(request.app.state.studios.values()), await request.body()
    studio, history = await lane.run(lambda progress: open_upload(studios, upload, content, progress))
    return history.model_dump() | {"domain": studio.domain}


@router.post(UPLOADS + "{domain}/restore")
async def restore_file(
    upload: Annotated[ForgottenUpload, Query()], request: Request, studio: InStudio, lane: InLane
) -> None:
    content = await request.body()
    await lane.run(lambda _: restore_upload(studio, upload, content))


@router.post(UPLOADS + "{domain}/attributes")
async def read_file(
    upload: Annotated[Upload, Query()], request: Request, studio: InStudio, lane: InLane
) -> dict[str, Any]:
    content = await request.body()
    return await lane.run(
        lambda _: views.values_view(studio.model.domain, read_upload(studio, upload, content))
    )
