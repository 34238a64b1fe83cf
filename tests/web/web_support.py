"""What the tests of the page share, besides fixtures."""

from playwright.sync_api import expect

KEY = "open-sesame"
PATIENCE_MS = 120_000
NOTE_SEEKS = """addEventListener(
    "seeking", ({target}) => Object.assign(target, {hasSought: true, soughtS: target.currentTime}), true)"""
MARKUP = '<img src=x onerror="alert(1)"> & <b>Mia</b> --> 5'


def sign_in(page):
    page.goto("/")
    page.get_by_label("API key").fill(KEY)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_be_visible()
    return page


def open_story(page, response):
    story = response.raise_for_status().json()
    page.goto(f"/#/stories/{story['id']}")
    expect(page.locator(".sentence")).to_have_text([sentence["text"] for sentence in story["sentences"]])
    return story


def stored(api, story):
    return api.get(f"/v1/stories/{story['id']}").json()


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def tab_to(page, target):
    target.wait_for()
    for _ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"the keyboard never reaches {target}")


def expect_pictures(images):
    expect(images.first).to_be_visible()
    for image in images.all():
        image.scroll_into_view_if_needed()
        expect(image).not_to_have_js_property("naturalWidth", 0)


def played_from(page):
    """Chromium's own `played` begins at 0 if the seek came before the metadata."""
    video = page.locator("video")
    expect(video).to_have_js_property("played.length", 1)
    expect(video).to_have_js_property("hasSought", True)
    return video.evaluate("video => video.soughtS")


def cues(page):
    """The subtitles as the browser has parsed them: (start, end, the text that it would show)."""
    expect(page.locator("track")).to_have_js_property("readyState", 2)
    return page.locator("track").evaluate(
        """({track}) => [...track.cues].map((cue) =>
            [cue.startTime, cue.endTime, cue.getCueAsHTML().textContent.replaceAll("\\n", " ")])"""
    )
