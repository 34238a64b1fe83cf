import pytest
from playwright.sync_api import expect
from service_support import post_photos, post_video
from web_support import MARKUP, button, expect_pictures, open_story, played_from, sign_in

PAGE_SIZE = 24


def titled(api, response, **corrections):
    return api.patch(f"/v1/stories/{response.json()['id']}", json=corrections).raise_for_status()


def test_stories_are_found_by_event_type_and_day_and_the_back_button_undoes_it(
    new_page, api, converted, photos
):
    filmed = converted("june.mp4", "-t", "2", "-metadata", "creation_time=2019-06-14T23:30:00Z")
    titled(api, post_video(api, filmed), title="June", event_type="theme_park")
    titled(api, post_photos(api, [photos["cat"]]), title=MARKUP, event_type="birthday")
    page = sign_in(new_page(timezone_id="Pacific/Kiritimati", locale="en-GB"))
    titles = page.locator(".card h3")

    def choose_days(by, first, last):
        page.locator("#dates").click()
        page.get_by_role("combobox").select_option(by)
        page.get_by_label("From", exact=True).fill(first)
        page.get_by_label("To", exact=True).fill(last)
        button(page, "Apply").click()

    page.get_by_role("link", name="Birthday 1", exact=True).click()
    expect(titles).to_have_text([MARKUP])
    page.go_back()
    expect(titles).to_have_text([MARKUP, "June"])

    choose_days("filmed", "2019-06-14", "2019-06-14")
    expect(titles).to_have_text(["June"])
    expect(page.locator(".card")).to_contain_text("14 June 2019")
    choose_days("filmed", "", "2019-06-13")
    expect(page.get_by_role("heading", name="Nothing found")).to_be_visible()
    today = page.evaluate("new Date().toLocaleDateString('sv')")
    choose_days("added", "2020-01-01", today)
    expect(titles).to_have_count(2)


def test_more_stories_are_shown_on_request_and_are_still_there_after_reading_one(page, api, photos, tmp_path):
    for number in range(PAGE_SIZE + 1):
        (path := tmp_path / "cat.jpg").write_bytes(photos["cat"].read_bytes() + bytes(number))
        post_photos(api, [path]).raise_for_status()
    page.reload()
    cards = page.locator(".card")
    expect(cards).to_have_count(PAGE_SIZE)

    button(page, "Show more").click()
    expect(cards).to_have_count(PAGE_SIZE + 1)
    expect(button(page, "Show more")).to_be_hidden()
    cards.last.click()
    expect(page.locator(".sentence")).to_be_visible()
    page.go_back()
    expect(cards.nth(PAGE_SIZE)).to_be_in_viewport()


def test_a_search_leads_to_the_moment_in_a_video_and_to_the_photo(page, api, video, photos):
    post_video(api, video).raise_for_status()
    post_photos(api, [photos["coffee"], photos["rocket"]]).raise_for_status()
    page.get_by_role("searchbox").fill("a rocket on its launch pad")
    page.keyboard.press("Enter")
    expect_pictures(page.locator(".moment img"))

    page.locator(".moment", has_text="Photo 2").click()
    expect(page.locator(".storyboard > [aria-current]")).to_contain_text("Photo 2")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("a rocket on its launch pad")
    page.locator(".moment", has_not_text="Photo").first.click()
    assert 12 <= played_from(page) < 16


def test_a_server_out_of_reach_is_named_and_can_be_tried_again(page):
    page.route("**/v1/events", lambda route: route.abort(), times=1)
    page.reload()

    expect(page.get_by_text("The server cannot be reached")).to_be_visible()
    button(page, "Try again").click()
    expect(page.get_by_role("heading", name="Every video has a story")).to_be_focused()


def test_no_view_is_wider_than_a_phone_even_with_a_long_word(phone, api, video):
    story = open_story(phone, titled(api, post_video(api, video), title="w" * 200))

    for address, part in (("/", ".card"), ("/add", ".drop-zone"), (f"/stories/{story['id']}", "video")):
        phone.goto(f"/#{address}")
        expect(phone.locator(part)).to_be_visible()
        assert phone.evaluate("document.documentElement.scrollWidth") == phone.viewport_size["width"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_follows_the_colour_scheme(new_page, scheme):
    page = sign_in(new_page(color_scheme=scheme))
    ink, paper = page.locator("body").evaluate(
        """body => ["color", "backgroundColor"].map((name) => +getComputedStyle(body)[name].match(/\\d+/))"""
    )
    assert (ink - paper if scheme == "dark" else paper - ink) > 180
