import base64
import html
import json
import re
import shutil
import subprocess
import unicodedata
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from service_support import PATIENCE_S

from storyreel.exports.files import file_name
from storyreel.exports.formats import Format
from storyreel.exports.outline import Line, Outline
from storyreel.exports.pages import markdown, web_page
from storyreel.exports.subtitles import subrip, webvtt
from storyreel.plain_text import one_line, safe_json

MARKUP = [
    *("-->", "00:00:01,000 --> 00:00:02,000", "\n\n", "\r", "NOTE ", "WEBVTT", "7", "{\\an8}", "{Y:i}"),
    *("<b>", "</i>", "<br>", '<font color="red">', "<script>", "</title>", "<!--", "&", "&amp;", "&#60;"),
    *("# ", " #", "**", "_", "`", "~~", "![a](b)", "<http://a.b>", "- ", "1. ", "> ", "---", "|", "\\"),
    *("\\N", "{{ 7 }}", '"', "\x1b[2J", "\x9b", "\0", "\u2028", "\u202e", "../", " ", "cake", "é", "誕生日"),
]
raw_texts = st.lists(st.sampled_from(MARKUP) | st.text(max_size=3), min_size=1, max_size=6).map("".join)
texts = raw_texts.map(one_line).filter(bool)
outlines = st.builds(
    Outline,
    texts,
    st.lists(texts, min_size=1, max_size=2),
    st.lists(st.builds(Line, texts, texts, st.just(0), st.just(1)), min_size=1, max_size=3),
)
with_ffmpeg = settings(max_examples=10)
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffprobe"), reason="FFmpeg's programs are not installed")


@st.composite
def timed_lines(draw):
    """Some of no length, and as late as a video can end."""
    sentences = draw(st.lists(texts, min_size=10, max_size=20))
    starts_s = sorted(draw(st.sets(st.integers(0, 43_200), min_size=len(sentences), max_size=len(sentences))))
    lines = []
    for text, second in zip(sentences, starts_s, strict=True):
        start_s = second + draw(st.floats(0, 0.9) | st.just(0.9996 * (second % 60 == 59)))
        lines.append(Line("", text, start_s, start_s + draw(st.floats(0, 100))))
    return lines


def piped(text, command):
    done = subprocess.run(
        [*command.split(), "-hide_banner", "-v", "warning"],
        input=text.encode(),
        capture_output=True,
        timeout=PATIENCE_S,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def probed(subtitles):
    """The codec that ffprobe takes the file for, and its cues' starts, ends and texts."""
    found = json.loads(piped(subtitles, "ffprobe - -of json -show_streams -show_packets -show_data"))
    cues = []
    for packet in found["packets"]:
        data = bytes.fromhex("".join(row[10:50] for row in packet["data"].split("\n")))
        cues.append((packet["pts"] / 1000, (packet["pts"] + packet["duration"]) / 1000, data.decode()))
    return found["streams"][0]["codec_name"], cues


@needs_ffmpeg
@pytest.mark.parametrize(("write", "codec"), [(webvtt, "webvtt"), (subrip, "subrip")])
@with_ffmpeg
@given(timed_lines())
def test_ffprobe_finds_one_cue_for_each_sentence_at_its_times(write, codec, lines):
    found, cues = probed(write(lines))

    assert found == codec
    for line, (start_s, end_s, text) in zip(lines, cues, strict=True):
        assert (start_s, end_s) == pytest.approx((line.start_s, line.end_s), abs=0.0016)
        assert start_s < end_s
        if write is webvtt:
            assert ("<" in text, html.unescape(text)) == (False, line.text)


@needs_ffmpeg
@with_ffmpeg
@given(timed_lines())
def test_a_subrip_decoder_finds_no_markup_and_keeps_every_word(lines):
    shown = re.findall(r"(?m)^Dialogue: (?:[^,]*,){9}(.*?)\r?$", piped(subrip(lines), "ffmpeg -i - -f ass -"))

    for line, text in zip(lines, shown, strict=True):
        assert not re.search(r"[{}]|\\[Nnh]", text)
        assert unicodedata.normalize("NFKC", text) == unicodedata.normalize("NFKC", line.text)


def test_subrip_leaves_harmless_signs_alone():
    text = "Tom & Ann > all, and Mia <3 her cake -- C:\\cake."
    assert subrip([Line("", text, 1, 3599.9996)]) == f"1\n00:00:01,000 --> 01:00:00,000\n{text}\n\n"


@given(outlines)
def test_markdown_reads_back_as_the_same_text(outline):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown(outline))

    blocks = [token.tag for token in tokens if token.nesting == 1]
    assert blocks == ["h1", "p", *["p"] * len(outline.lines)]
    found = [
        [
            child.content if child.type == "text" else child.tag
            for child in token.children
            if child.content or child.tag
        ]
        for token in tokens
        if token.type == "inline"
    ]
    assert found == [
        [outline.title],
        ["em", " · ".join(outline.facts), "em"],
        *(["strong", line.label, "strong", f" {line.text}"] for line in outline.lines),
    ]


class ParsedPage(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


@settings(max_examples=40)
@given(outlines)
def test_no_text_changes_what_the_web_page_is_made_of(outline):
    jpegs = [bytes([position]) for position in range(len(outline.lines))]
    tame = Outline("Title", ["Fact"], [Line("0:00", "Text.", 0, 1)] * len(jpegs))

    page = ParsedPage(web_page(outline, jpegs))

    assert page.tags == ParsedPage(web_page(tame, jpegs)).tags
    assert {outline.title, *(line.text for line in outline.lines)} <= set(page.texts)
    sources = [value for _, tag in page.tags for name, value in tag.items() if name in ("src", "href")]
    assert sources == [f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}" for jpeg in jpegs]


@given(raw_texts, st.integers(1, 100))
def test_a_file_name_is_one_that_can_be_saved(title, repeats):
    name = file_name(title * repeats, Format.HTML)

    assert re.fullmatch(r'[^ .<>:"/\\|?*\x00-\x1f][^<>:"/\\|?*\x00-\x1f]*\.html', name)
    assert len(name.encode()) <= 255


@given(raw_texts)
def test_text_and_json_are_left_with_nothing_that_steers_a_terminal(text):
    document = safe_json(json.dumps(text, ensure_ascii=False))

    assert json.loads(document) == text
    for line in (one_line(text), document):
        assert not {"Cc", "Zl", "Zp"} & set(map(unicodedata.category, line))
        assert "\u202e" not in line


def test_the_joiners_of_emoji_and_persian_are_kept():
    assert one_line("👨\u200d👩 می\u200cروم") == "👨\u200d👩 می\u200cروم"
