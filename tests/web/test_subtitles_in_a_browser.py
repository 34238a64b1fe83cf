from storyreel.exports.outline import Line
from storyreel.exports.subtitles import webvtt

CUES = """subtitles => new Promise(resolve => {
  const element = document.querySelector("track");
  element.onload = element.onerror = () =>
    resolve([...element.track.cues].map(cue => [cue.startTime, cue.endTime, cue.getCueAsHTML().textContent]));
  element.src = URL.createObjectURL(new Blob([subtitles], { type: "text/vtt" }));
  element.track.mode = "hidden";
})"""


def test_a_browser_shows_each_cue_as_it_was_written(browser):
    texts = ["<b>Mia</b> <v Tom> <00:01.000>", "00:01.000 --> 00:02.000", "NOTE &amp; & {\\an8}", "誕生日 🎂"]
    lines = [Line("", text, hour * 3600, hour * 3600 + 1.25) for hour, text in enumerate(texts)]

    with browser.new_page() as page:
        page.set_content("<video><track></video>")
        cues = page.evaluate(CUES, webvtt(lines))

    assert cues == [[line.start_s, line.end_s, line.text] for line in lines]
