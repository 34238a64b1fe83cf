import shutil

import pytest
from playwright.sync_api import expect
from service_support import OPTIONS, listed, post_photos, post_video
from web_support import MARKUP, button, cues, expect_pictures, open_story, played_from, stored, tab_to


def test_a_click_plays_from_the_sentence_with_the_story_as_subtitles(page, api, video):
    sentences = open_story(page, post_video(api, video))["sentences"]
    page.locator("button.panel").last.click()

    assert 0 < played_from(page) == pytest.approx(sentences[-1]["start_s"], abs=0.01)
    expect(page.locator("[aria-current] .sentence")).to_have_text(sentences[-1]["text"])
    assert page.locator("track").evaluate("({track}) => track.mode") == "showing"
    assert cues(page) == [
        [pytest.approx(each["start_s"], abs=0.001), pytest.approx(each["end_s"], abs=0.001), each["text"]]
        for each in sentences
    ]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("camcorder.avi", ["-c:v", "mjpeg"]),
        ("only the sound plays.mp4", ["-f", "lavfi", "-i", "sine", "-c:v", "mpeg4"]),
    ],
)
def test_a_format_that_the_browser_cannot_play_is_shown_as_pictures(page, api, converted, name, options):
    open_story(page, post_video(api, converted(name, *options, "-t", "4")))

    expect(page.get_by_role("note").filter(has_text="cannot play the video's format")).to_be_visible()
    expect(page.locator("video")).to_have_count(0)
    page.locator("button.panel").first.click()
    expect_pictures(page.get_by_role("dialog").locator("img"))


def test_a_video_that_is_gone_is_shown_as_pictures_with_the_reason(page, api, video, rigging):
    (rigging / "archive").mkdir(exist_ok=True)
    path = rigging / "archive" / "moved.mp4"
    shutil.copy(video, path)
    response = api.post("/v1/stories/video/in-place", params=OPTIONS, json={"path": str(path)})
    path.unlink()
    story = open_story(page, response)

    expect(page.get_by_role("note")).to_contain_text(api.get(story["files"][0]["url"]).json()["detail"])
    expect_pictures(page.locator(".storyboard img"))


def test_corrections_by_keyboard_alone_are_saved_and_stay_text(page, api, video):
    story = open_story(page, post_video(api, video, name="<i>x<i>.mp4"))
    pencil = button(page, "Correct sentence 1")

    def retype(control):
        tab_to(page, control)
        page.keyboard.press("Enter")
        expect(page.locator("main textarea:focus, dialog input:focus")).to_be_visible()
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(MARKUP)

    retype(pencil)
    page.keyboard.press("Enter")
    expect(pencil).to_be_focused()
    expect(page.locator(".sentence").first).to_have_text(MARKUP)
    assert cues(page)[0][2] == MARKUP

    retype(button(page, "Edit"))
    page.keyboard.press("Tab")
    page.keyboard.type("Wed")
    tab_to(page, button(page, "Save"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(button(page, "Edit")).to_be_focused()

    saved = stored(api, story)
    assert (saved["title"], saved["event_type"], saved["sentences"][0]["text"]) == (MARKUP, "wedding", MARKUP)


def test_a_refused_correction_stays_in_its_field_with_the_reason(page, api, photos):
    story = open_story(page, post_photos(api, [photos["cat"]]))
    button(page, "Correct sentence 1").click()
    page.get_by_role("textbox").fill("  ")
    button(page, "Save").click()

    expect(page.get_by_role("alert")).to_contain_text("cannot be empty")
    page.get_by_role("textbox").press("Escape")
    expect(page.locator(".sentence")).to_have_text(story["text"])


def test_a_story_stays_readable_while_it_is_told_again(page, api, video, rigging):
    story = open_story(page, post_video(api, video))
    old_picture = page.locator('img[src*="/thumbnails/0"]').first.get_attribute("src")
    (rigging / "hold").touch()
    button(page, "Tell again").click()
    page.get_by_label("how many sentences").fill("1")
    button(page.get_by_role("dialog"), "Tell again").click()

    expect(page.get_by_text("Looking at the pictures")).to_be_visible()
    expect(page.locator(".sentence")).to_have_count(len(story["sentences"]))
    (rigging / "hold").unlink()
    expect(button(page.locator("main"), "Tell again")).to_be_visible()
    retold = [sentence["text"] for sentence in stored(api, story)["sentences"]]
    expect(page.locator(".sentence")).to_have_text(retold)
    assert len(retold) < len(story["sentences"])
    # A browser would show the picture that it already has for that address.
    expect(page.locator('img[src*="/thumbnails/0"]').first).not_to_have_attribute("src", old_picture)


def test_every_export_downloads(page, api, video):
    story = open_story(page, post_video(api, video))
    page.get_by_text("Export", exact=True).click()

    def download(control):
        with page.expect_download() as started:
            control.click()
        assert story["sentences"][0]["text"] in started.value.path().read_text()
        return started.value.suggested_filename.rpartition(".")[2]

    assert [download(link) for link in page.locator(".choices a").all()] == ["html", "md", "vtt", "srt"]
    page.get_by_role("link", name="All stories").click()
    assert download(button(page, "Export all")) == "jsonl"


def test_a_story_is_deleted_only_when_confirmed_and_its_link_then_says_so(page, api, photos):
    story = open_story(page, post_photos(api, [photos["cat"]]))
    button(page, "Delete").click()
    expect(button(page, "Cancel")).to_be_focused()
    page.keyboard.press("Enter")
    assert listed(api) == [story["id"]]

    button(page.locator("main"), "Delete").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_role("heading", name="Every video has a story")).to_be_visible()
    assert listed(api) == []
    page.goto(f"/#/stories/{story['id']}")
    expect(page.get_by_role("heading", name="Nothing is here")).to_be_visible()
