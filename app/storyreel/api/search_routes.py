"""The call that finds moments by meaning."""

from fastapi import APIRouter

router = APIRouter(prefix="/v1", tags=["Search"])
