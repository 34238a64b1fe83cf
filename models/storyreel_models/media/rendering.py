"""A decoded frame as a player shows it: deinterlaced, in true shape and colour, and upright."""

from fractions import Fraction

import av
import numpy as np
from av.filter import Graph
from av.sidedata.sidedata import Type
from av.video.reformatter import Colorspace, VideoReformatter
from PIL import Image

from storyreel_models.media.colour import to_srgb
from storyreel_models.media.picture import Picture, fitted_size

_UNSPECIFIED_MATRIX = 2
_MAX_SD_HEIGHT = 576

# By the signs of a display matrix's upper left 2x2. `frame.rotation` cannot tell a mirror from a turn.
_TURNS = {
    (-1, 0, 0, 1): Image.Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Image.Transpose.FLIP_TOP_BOTTOM,
    (-1, 0, 0, -1): Image.Transpose.ROTATE_180,
    (0, -1, 1, 0): Image.Transpose.ROTATE_90,
    (0, 1, -1, 0): Image.Transpose.ROTATE_270,
    (0, 1, 1, 0): Image.Transpose.TRANSPOSE,
    (0, -1, -1, 0): Image.Transpose.TRANSVERSE,
}


def render(frame: av.VideoFrame, pixel_aspect: float, scaler: VideoReformatter) -> Picture:
    width, height = fitted_size(frame.width * pixel_aspect, frame.height)
    # Players take untagged HD to be BT.709; libswscale would take it to be BT.601.
    untagged_hd = frame.colorspace == _UNSPECIFIED_MATRIX and min(frame.width, frame.height) > _MAX_SD_HEIGHT
    scaled = scaler.reformat(
        _top_field(frame) if frame.interlaced_frame else frame,
        width,
        height,
        "rgb24",
        src_colorspace=Colorspace.ITU709 if untagged_hd else None,
        interpolation="BILINEAR",
        threads=1,
    )
    image = to_srgb(Image.fromarray(scaled.to_ndarray()), frame.color_primaries, frame.color_trc)
    turn = _turn(frame)
    return Picture.from_image(image if turn is None else image.transpose(turn))


def _top_field(frame: av.VideoFrame) -> av.VideoFrame:
    """One field is one instant, and needs no neighbouring frames as a deinterlacer does."""
    graph = Graph()
    source = graph.add_buffer(
        width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)
    )
    graph.link_nodes(source, graph.add("field", "top"), graph.add("buffersink")).configure()
    graph.vpush(frame)
    return graph.vpull()


def _turn(frame: av.VideoFrame) -> Image.Transpose | None:
    matrix = frame.side_data.get(Type.DISPLAYMATRIX)
    if matrix is None:
        return None
    corner = np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]].astype(float)
    a, b, c, d = np.sign(corner).astype(int).tolist()
    return _TURNS.get((a, 0, 0, d) if abs(corner[0]) >= abs(corner[1]) else (0, b, c, 0))
