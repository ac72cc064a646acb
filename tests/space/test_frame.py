"""A Space inside a frame like the hub's, on another site, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.space.hub import running_hub

# As when messages arrive one after another: more growths in a row than Gradio follows.
GROWING = """async () => {
  const form = document.querySelector("form:not([hidden])");
  for (let count = 0; count < 12; count++) await form.insertAdjacentHTML("afterbegin", "<p>a<br>message</p>");
}"""


@pytest.fixture(scope="module")
def framed(start_app, with_benchmark, tmp_path_factory):
    """The address of the hub's page for one of the app's."""
    home = tmp_path_factory.mktemp("space")
    with_benchmark(home)
    with running_hub() as url:
        hub = url.replace("127.0.0.1", "localhost")  # another site, on the same machine
        variables = {
            "SYSTEM": "spaces",
            "SPACE_ID": "owner/bench",
            "GRADIO_SERVER_NAME": "127.0.0.1",
            "OAUTH_CLIENT_ID": "bench",
            "OAUTH_CLIENT_SECRET": "a secret of the Space",
            "OAUTH_SCOPES": "openid profile",
            "OPENID_PROVIDER_URL": hub,
            "HF_ENDPOINT": hub,
            "VBE_SNAPSHOTS": str(tmp_path_factory.mktemp("bucket")),
        }
        with start_app(home, **variables) as app:
            yield lambda path: f"{hub}/spaces/bench?app={app.url}{path}"


@pytest.fixture
def tab(browser):
    with browser.new_context() as context:
        context.set_default_timeout(60_000)
        yield context.new_page()


def test_evaluate_stays_in_reach_however_the_form_grows(framed, tab):
    tab.set_extra_http_headers({"x-vbe-key": "hf_alice"})
    tab.goto(framed("submit"))
    frame = tab.frame_locator("iframe")
    frame.get_by_role("tab", name="Anonymisation").click()
    frame.locator("summary:visible").click()
    tab.frames[1].evaluate(GROWING)
    tab.frames[1].wait_for_function(
        "document.querySelector('.forms').getBoundingClientRect().bottom <= innerHeight"
    )
    tab.evaluate("scrollTo(0, document.body.scrollHeight)")
    expect(frame.get_by_role("button", name="Evaluate")).to_be_in_viewport()
    frame.get_by_role("button", name="Evaluate").click()
    expect(frame.get_by_role("alert")).to_be_in_viewport()


def test_signing_in_works_where_a_frame_gets_no_cookies(framed, tab):
    tab.goto(framed("account?benchmark=small"))
    frame = tab.frame_locator("iframe")
    with tab.context.expect_page() as opened:
        frame.get_by_role("link", name="Sign in with Hugging Face").click()
    expect(opened.value.get_by_role("link", name="bob")).to_be_visible()
    assert opened.value.url.endswith("/submit?benchmark=small")
    tab.reload()
    expect(
        frame.get_by_role("link", name="Sign in with Hugging Face")
    ).to_be_visible()  # so they were withheld
