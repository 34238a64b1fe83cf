from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect
from service_support import listed, post_video
from web_support import button, expect_pictures, tab_to

NAMES = ["cat", "coffee", "rocket"]


def choose(page, paths):
    page.get_by_role("link", name="New story").click()
    with page.expect_file_chooser() as chooser:
        button(page, "Choose files").click()
    chooser.value.set_files(paths)


def drop(page, paths):
    devtools = page.context.new_cdp_session(page)
    files = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 300, "data": files})


def centre(locator):
    box = locator.bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


def expect_order(page, names):
    expect(page.locator(".photo-order .name")).to_have_text([f"{name}.jpg" for name in names])


def test_a_video_shows_its_progress_and_then_its_storyboard(page, api, video, rigging):
    (rigging / "hold").touch()
    choose(page, video)

    expect(page.get_by_role("status").filter(has_text="Looking at the pictures")).to_be_visible()
    expect(page.get_by_role("progressbar", name="Telling")).not_to_have_js_property("value", 0)
    (rigging / "hold").unlink()

    expect_pictures(page.locator(".storyboard img"))
    [story] = api.get("/v1/stories").json()["items"]
    expect(page.locator(".sentence")).to_have_text([sentence["text"] for sentence in story["sentences"]])
    assert page.url.endswith(story["id"])


def test_of_several_dropped_files_a_bad_one_gives_its_reason_and_the_rest_are_told(page, converted, tmp_path):
    (tmp_path / "notes.mp4").write_text("Buy candles.")
    paths = [converted("a.mp4", "-t", "2"), tmp_path / "notes.mp4", converted("b.mp4", "-t", "3")]
    drop(page, paths)

    expect(page.get_by_role("alert").filter(has_text="notes.mp4")).to_contain_text("not a video")
    expect(page.locator(".card .excerpt")).to_have_count(2)
    expect_pictures(page.locator(".card img"))


def test_a_dropped_folder_is_explained_and_the_files_beside_it_are_taken(page, photos, tmp_path):
    page.clock.install()
    page.clock.pause_at(datetime(2100, 1, 1, tzinfo=UTC))  # Or the message could be gone before it is seen.
    drop(page, [tmp_path, photos["cat"]])

    expect(page.locator("#toast")).to_contain_text("Folders are left out")
    expect_order(page, ["cat"])
    expect(page.locator(".upload")).to_have_count(0)


def test_an_upload_that_broke_off_can_be_tried_again(page, api, photos):
    page.route("**/v1/stories/photos*", lambda route: route.abort(), times=1)
    choose(page, photos["cat"])
    button(page, "Tell their story").click()

    expect(page.get_by_text("The upload broke off")).to_be_visible()
    expect_order(page, ["cat"])
    button(page, "Try again").click()
    expect(page.locator(".sentence")).to_have_count(1)
    assert len(listed(api)) == 1


def test_a_story_that_failed_says_why_on_its_page_and_in_the_library(page, api, converted):
    choose(page, converted("lens cap.mp4", "-t", "2", "-vf", "drawbox=color=black:t=fill"))

    expect(page.get_by_role("heading", name="could not be told")).to_be_visible()
    [story] = api.get("/v1/stories").json()["items"]
    expect(page.locator("main")).to_contain_text(story["error"]["detail"])
    page.get_by_role("link", name="All stories").click()
    expect(page.locator(".card")).to_contain_text(story["error"]["detail"])


def test_the_counts_of_event_types_follow_a_story_that_finishes(page, api, video, rigging):
    (rigging / "hold").touch()
    post_video(api, video, wait=0)
    page.reload()
    expect(page.locator("#event-all span")).to_have_text("0")

    (rigging / "hold").unlink()
    expect(page.locator("#event-all span")).to_have_text("1")


def test_a_story_deleted_elsewhere_while_it_is_told_leaves_the_library(page, api, video, rigging):
    (rigging / "hold").touch()
    story = post_video(api, video, wait=0).json()
    page.reload()
    expect(page.locator(".card")).to_contain_text("Looking at the pictures")

    api.delete(f"/v1/stories/{story['id']}")
    expect(page.locator(".card")).to_have_count(0)


def test_photos_are_told_in_the_order_given_with_a_mouse_and_a_keyboard(page, api, photos):
    choose(page, [photos[name] for name in [*NAMES, "astronaut"]])
    button(page, "Remove astronaut.jpg").click()
    tiles = page.locator(".photo-order > li")

    tiles.first.drag_to(tiles.last)
    expect_order(page, ["coffee", "rocket", "cat"])
    tab_to(page, page.get_by_role("button", name="Move cat.jpg with the arrow keys"))
    for key in ("ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowRight"):
        page.keyboard.press(key)
    expect_order(page, ["coffee", "cat", "rocket"])
    expect(page.get_by_role("status").filter(has_text="cat.jpg is now photo 2 of 3")).to_be_attached()

    button(page, "Tell their story").click()
    expect(page.locator(".sentence")).to_have_count(3)
    [story] = api.get("/v1/stories").json()["items"]
    assert [file["name"] for file in story["files"]] == ["coffee.jpg", "cat.jpg", "rocket.jpg"]


@pytest.mark.parametrize(("held", "order"), [(".grip", ["coffee", "cat", "rocket"]), (".frame", NAMES)])
def test_a_finger_drags_a_photo_by_its_grip_and_elsewhere_only_scrolls(phone, photos, held, order):
    choose(phone, [photos[name] for name in NAMES])
    expect_order(phone, NAMES)
    start, end = (centre(phone.locator(f".photo-order {held}").nth(index)) for index in (0, 1))
    devtools = phone.context.new_cdp_session(phone)
    for step, points in (("touchStart", [start]), ("touchMove", [end]), ("touchEnd", [])):
        devtools.send("Input.dispatchTouchEvent", {"type": step, "touchPoints": points})

    expect_order(phone, order)
