"""Compares the server's peak memory on a 12-minute and a 2-hour video: python -m benchmarks.memory VIDEO"""

import itertools
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import av
import httpx
import psutil
import typer

from benchmarks.server_process import SERVE, server_process
from storyreel_models.story import WriterName

LENGTHS_S = (12 * 60, 2 * 3600)
LOOK_EVERY_S = 0.05


def main(
    video: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="Is repeated to each length.")],
    writer: Annotated[WriterName | None, typer.Option(help="By default, the server's.")] = None,
) -> None:
    """Tell each video on a new server, and add up the memory of the server and its decoders."""
    settings = {"writers": writer} if writer else {}
    peaks = []
    for length_s in LENGTHS_S:
        # Beside the video, since the system's own temporary folder may be in memory.
        with tempfile.TemporaryDirectory(dir=video.parent) as folder:
            _repeat(video, path := Path(folder) / "repeated.mp4", length_s)
            with server_process(Path(folder), SERVE, **settings) as server, ThreadPoolExecutor(1) as pool:
                telling = pool.submit(_tell, server.client, path, writer)
                peaks.append(peak_bytes(psutil.Process(server.process.pid), telling))
            story = telling.result()
            print(
                f"{story['duration_s'] / 60:.0f} minutes, {path.stat().st_size / 1e9:.2f} GB, "
                f"{len(story['sentences'])} sentences by {story['writer']}: peak {peaks[-1] / 1e6:.0f} MB"
            )
    print(f"The long video takes {peaks[1] / peaks[0] - 1:+.1%}")


def _repeat(video: Path, path: Path, length_s: int) -> None:
    """Copies the packets, so it takes no longer than writing the file."""
    with av.open(video) as source, av.open(path, "w") as target:
        stream = source.streams.video[0]
        copy = target.add_stream_from_template(stream)
        if not stream.duration:
            raise typer.BadParameter(f"{video} does not state its length. Use an MP4.")
        for offset in itertools.count(0, stream.duration):
            source.seek(0)
            for packet in source.demux(stream):
                if packet.pts is None or packet.dts is None:
                    continue
                packet.pts, packet.dts, packet.stream = packet.pts + offset, packet.dts + offset, copy
                if packet.dts * (stream.time_base or 0) >= length_s:
                    return
                target.mux(packet)


def _tell(client: httpx.Client, path: Path, writer: WriterName | None) -> dict[str, Any]:
    options = {"wait": "3600"} | ({"writer": writer.value} if writer else {})
    with path.open("rb") as file:
        response = client.post("/v1/stories/video", params=options, files={"file": file}, timeout=None)
    return dict(response.raise_for_status().json())


def peak_bytes(server: psutil.Process, until: Future[Any]) -> int:
    """Resident memory. Pages that the processes share are counted for each."""
    peak = 0
    while wait([until], LOOK_EVERY_S).not_done:
        with suppress(psutil.NoSuchProcess):
            peak = max(
                peak, sum(each.memory_info().rss for each in [server, *server.children(recursive=True)])
            )
    return peak


if __name__ == "__main__":
    typer.run(main)
