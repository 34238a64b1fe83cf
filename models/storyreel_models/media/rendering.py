"""A decoded frame as a player shows it: deinterlaced, in true shape and colour, and upright."""

from fractions import Fraction

import av
import numpy as np
from av.filter import Graph
from av.sidedata.sidedata import Type
from av.video.reformatter import ColorPrimaries, Colorspace, Interpolation, VideoReformatter
from PIL import Image

from storyreel_models.media.colour import to_srgb
from storyreel_models.media.picture import Picture, fitted_size

# H.273 codes. libswscale refuses the rest, which in people's files are wrong tags rather than exotic colour.
_KNOWN_MATRICES = (1, 4, 5, 6, 7, 9)
_MAX_SD_HEIGHT = 576
# The quicker conversion comes out a level or two dark, which an HDR curve magnifies.
_EXACT = Interpolation.AREA | Interpolation.FULL_CHR_H_INT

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
    scaled = scaler.reformat(
        _top_field(frame) if frame.interlaced_frame else frame,
        width,
        height,
        "rgb0",  # Quicker than three bytes a pixel, and how Pillow holds it.
        src_colorspace=None if frame.colorspace in _KNOWN_MATRICES else _guessed_matrix(frame),
        interpolation=_EXACT if frame.format.components[0].bits > 8 else Interpolation.AREA,
        threads=1,
    )
    plane = scaled.planes[0]
    image = Image.frombytes("RGB", (width, height), memoryview(plane), "raw", "RGBX", plane.line_size)
    image = to_srgb(image, frame.color_primaries, frame.color_trc)
    turn = _turn(frame)
    return Picture.from_image(image if turn is None else image.transpose(turn))


def _guessed_matrix(frame: av.VideoFrame) -> Colorspace:
    """As players guess it. libswscale would take even HD to be BT.601."""
    if frame.color_primaries == ColorPrimaries.BT2020:
        return Colorspace.BT2020
    return Colorspace.ITU709 if min(frame.width, frame.height) > _MAX_SD_HEIGHT else Colorspace.ITU601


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
