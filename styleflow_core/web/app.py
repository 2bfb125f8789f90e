"""The application: routes, the page's files, and errors in words."""

import mimetypes
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles

from styleflow_core.errors import StyleFlowError
from styleflow_core.web.guard import Guard, problem
from styleflow_core.web.routes import router
from styleflow_core.web.scratch import remove_abandoned
from styleflow_core.web.studio import Forgotten, Studio
from styleflow_core.web.worker import Superseded, Worker

mimetypes.add_type("text/javascript", ".js")  # Windows' registry often says text/plain, which browsers refuse


def create_app(domains: Sequence[str], options: Mapping[str, str]) -> FastAPI:
    """`options` are keywords of `load`. Each domain's model is loaded when the page first asks for it."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        remove_abandoned()
        with closing(Worker()) as app.state.worker:
            app.state.studios = {name: Studio(name, options) for name in domains}
            yield

    app = FastAPI(
        lifespan=lifespan,
        openapi_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers=dict.fromkeys(
            (StyleFlowError, Superseded, RequestValidationError, Exception), _in_words
        ),
    )
    app.add_middleware(Guard)
    app.include_router(router)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


async def _in_words(request: Request, error: Exception) -> Response:
    if isinstance(error, StyleFlowError):
        return problem(410 if isinstance(error, Forgotten) else 400, str(error))
    if isinstance(error, Superseded):
        return problem(409, "A newer request took the place of this one.")
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        return problem(422, f"That {fault['loc'][-1]} cannot be used: {fault['msg']}.")
    return problem(500, f"StyleFlow failed ({type(error).__name__}). Its terminal shows the details.")
