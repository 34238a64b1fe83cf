"""How often a search's first hit is right: python -m benchmarks.search_quality DATA LIBRARY [--reserved]"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import httpx
import numpy as np
import typer
from numpy.typing import NDArray

from benchmarks.server_process import MAX_ANSWER_S, SERVE, server_process
from storyreel.api.queries import MAX_TEXT_LENGTH
from storyreel.search.footage import FootageReader
from storyreel.store.database import open_database
from storyreel_models.backbone import SentenceEmbedder
from storyreel_train.datasets.activitynet import read_activitynet
from storyreel_train.features import file_sha256
from storyreel_train.statistics import Interval

RESAMPLES = 2000

FirstHit = tuple[str, float] | None
"""A story's id, and the time of its frame."""


def main(
    data: Annotated[Path, typer.Argument(help="The research data: the folder that holds activitynet/.")],
    library: Annotated[Path, typer.Argument(help="Keeps the stories, so that each video is told only once.")],
    reserved: Annotated[
        bool, typer.Option(help="Search all videos by the reserved ones' sentences.")
    ] = False,
) -> None:
    """People's sentences are the queries. Without --reserved, only the open videos are told and asked for."""
    folder = data / "activitynet"
    split = json.loads((folder / "split.json").read_bytes())
    asked = split["reserved" if reserved else "open"]
    videos = read_activitynet(*(folder / f"{part}.json" for part in ("train", "val_1", "val_2")))
    queries = [
        (video.name, sentence)
        for video in videos
        if video.name in asked
        for story in video.stories
        for sentence in story.sentences
    ]
    texts = [sentence.text[:MAX_TEXT_LENGTH] for _, sentence in queries]
    with server_process(library, SERVE, writers="retrieve") as server:
        names = sorted({*split["open"], *asked})
        ids = {name: _story_id(server.client, folder / "videos" / f"{name}.mp4") for name in names}
        ours = [_first_hit(server.client, text) for text in texts]
    plain = _nearest_frames(library, list(ids.values()), texts)

    def tally(hits: Sequence[FirstHit]) -> NDArray[np.float64]:
        """For each video, how many of its queries found (it, their moment)."""
        counts = np.zeros((len(asked), 2))
        for (name, sentence), hit in zip(queries, hits, strict=True):
            if hit and hit[0] == ids[name]:
                counts[asked.index(name)] += 1, sentence.start_s <= hit[1] <= sentence.end_s
        return counts

    print(
        f"{len(queries)} sentences of {len(asked)} videos, among {len(ids)}. {ours.count(None)} find nothing"
    )
    for measure, searched, nearest in zip(("video", "moment"), tally(ours).T, tally(plain).T, strict=True):
        # One video's sentences stand or fall together, so it is videos that are drawn.
        draws = np.random.default_rng(0).integers(len(asked), size=(RESAMPLES, len(asked)))
        low, high = np.quantile(searched[draws].sum(axis=1) / nearest[draws].sum(axis=1), [0.025, 0.975])
        ratio = Interval(searched.sum() / nearest.sum(), low, high)
        print(
            f"Right {measure}: {searched.sum() / len(queries):.1%}, by the nearest frame alone "
            f"{nearest.sum() / len(queries):.1%}: {ratio:.2f} times as often"
        )


def _story_id(client: httpx.Client, video: Path) -> str:
    if known := client.get("/v1/stories", params={"sha256": file_sha256(video)}).json()["items"]:
        return str(known[0]["id"])
    with video.open("rb") as file:
        told = client.post("/v1/stories/video", params={"wait": MAX_ANSWER_S}, files={"file": file})
    return str(told.raise_for_status().json()["id"])


def _first_hit(client: httpx.Client, text: str) -> FirstHit:
    hits = client.get("/v1/search", params={"q": text}).raise_for_status().json()["items"]
    return (hits[0]["story_id"], hits[0]["time_s"]) if hits else None


def _nearest_frames(library: Path, story_ids: Sequence[str], texts: Sequence[str]) -> list[FirstHit]:
    with open_database(f"sqlite:///{library}/data/storyreel.db") as engine:
        footage = FootageReader(engine).footage(story_ids)
    moments = [(each.story_id, time_s) for each in footage for time_s in each.times_s.tolist()]
    cosines = SentenceEmbedder()(texts) @ np.concatenate([each.frames for each in footage]).T
    return [moments[row] for row in cosines.argmax(axis=1)]


if __name__ == "__main__":
    typer.run(main)
