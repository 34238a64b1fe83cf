"""The calls that a supervisor or a load balancer makes."""

from fastapi import APIRouter

from storyreel.api.context import CurrentContext
from storyreel.api.schemas import Health

router = APIRouter(tags=["Health"])


@router.get("/healthz")
async def check_alive() -> Health:
    """The process answers."""
    return Health(status="ok")


@router.get("/readyz")
def check_ready(context: CurrentContext) -> Health:
    """The database is reachable. The models are loaded before the server listens at all."""
    context.library.stories.ping()
    return Health(status="ok")
