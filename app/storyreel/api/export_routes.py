"""The calls that hand out stories as files."""

from fastapi import APIRouter

router = APIRouter(prefix="/v1", tags=["Export"])
