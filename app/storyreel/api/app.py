"""The ASGI application."""

from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from storyreel.api import (
    export_routes,
    health_routes,
    library_routes,
    page_routes,
    problems,
    search_routes,
    session_routes,
    tell_routes,
)
from storyreel.api.context import Context
from storyreel.api.guard import Guard
from storyreel.api.metrics import Metrics, RequestTimer
from storyreel.api.queries import refuse_repeats
from storyreel.api.sessions import Sessions


def create_app(context: Context, api_key: str | None) -> FastAPI:
    app = FastAPIOffline(
        title="Storyreel",
        summary="Turns a long video, or a few photos, into a short, true, written story.",
        version=version("storyreel"),
        redoc_url=None,
        static_url="/docs/assets",
        swagger_ui_parameters={"validatorUrl": None},
        exception_handlers=problems.HANDLERS,
        responses=problems.DOCUMENTED,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.context = context
    app.state.metrics = Metrics(context.library)
    app.state.sessions = None if api_key is None else Sessions(api_key)
    app.add_middleware(Guard, sessions=app.state.sessions)
    app.add_middleware(RequestTimer, metrics=app.state.metrics)
    # The guard checks the key. This only tells OpenAPI about it.
    documented_key = [] if api_key is None else [Depends(HTTPBearer(auto_error=False))]
    for routes in (tell_routes, library_routes, search_routes, export_routes):
        app.include_router(routes.router, dependencies=[*documented_key, Depends(refuse_repeats)])
    app.include_router(health_routes.metrics_router, dependencies=documented_key)
    app.include_router(health_routes.router)
    if api_key is not None:
        app.include_router(session_routes.router)
    app.include_router(page_routes.router)
    app.mount("/assets", page_routes.files)
    return app
