"""Times the list while a video is being told: python -m benchmarks.list_latency VIDEO"""

import random
import statistics
import tempfile
import time
from pathlib import Path
from typing import Annotated

import typer
from loky import cpu_count

from benchmarks.samples import sample
from benchmarks.server_process import MAX_ANSWER_S, SERVE, server_process
from storyreel.api.queries import DEFAULT_PAGE_SIZE
from storyreel_models.story import Kind, WriterName

PAUSE_S = 0.05


def main(
    video: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    writer: Annotated[WriterName | None, typer.Option(help="By default, the server's.")] = None,
) -> None:
    """Ask for a full page again and again, from the video's acknowledgement until its story is done."""
    chance = random.Random(0)
    settings = {"writers": writer} if writer else {}
    options = {"wait": "0"} | ({"writer": writer.value} if writer else {})
    times_ms = []
    with tempfile.TemporaryDirectory() as folder, server_process(Path(folder), SERVE, **settings) as server:
        client = server.client
        for _ in range(DEFAULT_PAGE_SIZE):
            sample(Kind.PHOTOS, 5, chance).post(client, MAX_ANSWER_S).raise_for_status()
        with video.open("rb") as file:
            story = (
                client.post("/v1/stories/video", params=options, files={"file": file})
                .raise_for_status()
                .json()
            )
        while story["status"] in ("queued", "running"):
            time.sleep(PAUSE_S)
            started = time.perf_counter()
            page = client.get("/v1/stories").raise_for_status()
            times_ms.append(1000 * (time.perf_counter() - started))
            story = page.json()["items"][0]
    if story["error"]:
        raise RuntimeError(story["error"]["detail"])
    percentiles = statistics.quantiles(times_ms, n=100, method="inclusive")
    print(f"{len(times_ms)} requests beside the {story['writer']} writer, on {cpu_count()} cores")
    print(f"Median {percentiles[49]:.1f} ms, 95% within {percentiles[94]:.1f}, slowest {max(times_ms):.1f}")


if __name__ == "__main__":
    typer.run(main)
