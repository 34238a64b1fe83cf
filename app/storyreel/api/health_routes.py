"""The calls that a supervisor, a load balancer or a monitor makes."""

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from storyreel.api.context import CurrentContext
from storyreel.api.schemas import Health

router = APIRouter(tags=["Health"])
metrics_router = APIRouter(tags=["Health"])


@router.get("/healthz")
async def check_alive() -> Health:
    """The process answers."""
    return Health(status="ok")


@router.get("/readyz")
def check_ready(context: CurrentContext) -> Health:
    """The database is reachable. The models are loaded before the server listens at all."""
    context.library.stories.ping()
    return Health(status="ok")


@metrics_router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> PlainTextResponse:
    """The queue, and this node's requests and memory, for Prometheus."""
    text = generate_latest(request.app.state.metrics.registry)
    return PlainTextResponse(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
