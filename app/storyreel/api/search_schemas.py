"""The documents that a search answers with."""

from pydantic import Field

from storyreel.api.schemas import Document


class Moment(Document):
    story_id: str = Field(examples=["01JGK3W5Q8X2M7T9B4C6D1E0FH"])
    title: str = Field(examples=["A birthday in the garden"])
    text: str = Field(examples=["Children gather around a table in the garden."])
    """The story's sentence at that moment, which need not mention what was found."""
    time_s: float | None = Field(examples=[24.0])
    """When the frame that matches best is shown. Null for photos."""
    start_s: float | None = Field(examples=[20.5])
    """The stretch around that frame that also matches."""
    end_s: float | None = Field(examples=[27.5])
    photo_index: int | None = Field(examples=[None])
    score: float = Field(examples=[0.93])
    """From 0 to 1. It orders the hits of one search, and is not a probability."""
    thumbnail_url: str = Field(examples=["/v1/stories/01JGK3W5Q8X2M7T9B4C6D1E0FH/frame?time_s=24.0"])


class MomentList(Document):
    items: list[Moment]
    """Best first."""
