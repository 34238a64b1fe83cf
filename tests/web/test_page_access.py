from playwright.sync_api import expect
from service_support import eventually, post_photos
from web_support import KEY, button, expect_pictures, open_story, stored


def test_the_page_comes_with_a_policy_that_allows_only_its_own_files(open_server):
    for path in ("/", "/assets/index.html"):
        policy = open_server.get(path).raise_for_status().headers["content-security-policy"]
        sources = {source for directive in policy.split(";") for source in directive.split()[1:]}
        assert "default-src 'none'" in policy
        assert sources == {"'none'", "'self'", "blob:", "'script'"}


def test_a_server_without_a_key_asks_for_none(new_page, open_server, video):
    page = new_page()
    page.goto(str(open_server.base_url))
    page.get_by_role("link", name="Add videos or photos").click()
    page.locator("input[type=file]").set_input_files(video)

    expect(page.get_by_text("Waiting for its turn")).to_be_visible()
    expect(button(page, "Sign out")).to_be_hidden()


def test_a_link_opens_after_the_right_key_which_is_kept_nowhere(new_page, api, photos):
    story = post_photos(api, [photos["cat"]]).json()
    page = new_page()
    page.goto(f"/#/stories/{story['id']}")
    page.get_by_label("API key").fill("open")
    button(page, "Sign in").click()
    expect(page.get_by_role("alert")).to_have_text("That is not this server's key.")
    page.keyboard.press("Escape")

    page.get_by_label("API key").fill(KEY)
    button(page, "Sign in").click()
    expect_pictures(page.locator(".storyboard img"))
    page.reload()
    expect_pictures(page.locator(".storyboard img"))
    assert KEY not in str(page.context.storage_state())

    button(page, "Sign out").click()
    expect(page.get_by_label("API key")).to_be_visible()
    assert page.context.storage_state() == {"cookies": [], "origins": []}


def test_a_correction_outlasts_the_end_of_a_session(page, api, photos):
    story = open_story(page, post_photos(api, [photos["cat"]]))
    button(page, "Correct sentence 1").click()
    page.get_by_role("textbox").fill("Chelsea watches the birds.")
    page.context.clear_cookies()
    button(page, "Save").click()

    page.get_by_label("API key").fill(KEY)
    button(page, "Sign in").click()
    expect(page.locator(".sentence")).to_have_text("Chelsea watches the birds.")
    assert stored(api, story)["text"] == "Chelsea watches the birds."


def test_a_page_on_another_port_cannot_use_the_session(page, api, open_server, photos):
    story = post_photos(api, [photos["cat"]]).json()
    url = str(api.base_url.join(f"/v1/stories/{story['id']}"))
    page.goto(str(open_server.base_url.join("/healthz")))
    # The browser hides these answers from the page, and from Playwright's own events.
    devtools, ids, statuses = page.context.new_cdp_session(page), {}, {}
    devtools.on(
        "Network.requestWillBeSent", lambda sent: ids.update({sent["request"]["url"]: sent["requestId"]})
    )
    devtools.on(
        "Network.responseReceivedExtraInfo",
        lambda got: statuses.update({got["requestId"]: got["statusCode"]}),
    )
    devtools.send("Network.enable")

    def status_of(method, address):
        request = {"method": method, "mode": "no-cors", "credentials": "include"}
        page.evaluate("([address, request]) => fetch(address, request).catch(() => {})", [address, request])
        # Events arrive only during a call to the browser.
        return eventually(lambda: page.wait_for_timeout(1) or statuses.get(ids.get(address)))

    assert status_of("POST", f"{url}/retell") == status_of("GET", f"{url}/export?format=md") == 403
