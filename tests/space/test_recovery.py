"""A network cut, a restart, and Back to a page that the browser kept, in Chromium."""

import shutil
import sqlite3
import time
from contextlib import closing, suppress
from urllib.parse import urlsplit

import psutil
from gradio_client import handle_file
from playwright.sync_api import Error, expect

from space.server import PAGES
from tests.slow_hub import slow_hub
from tests.space.conftest import PATIENCE, QUIET_BROWSER
from tests.space.test_visit import evaluate, upload, visible

LOST = "The connection is lost"


def until(condition):
    deadline = time.monotonic() + PATIENCE / 4
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_every_page_comes_back_from_a_network_cut(desktop, page):
    for path in ("", *PAGES):
        page.goto(desktop.url + path)
        expect(page.get_by_role("navigation", name="Pages")).to_contain_text("Host")
        page.context.set_offline(True)
        page.evaluate("dispatchEvent(new Event('popstate'))")  # as any click that redraws
        expect(page.get_by_text(LOST)).to_be_visible()
        with page.expect_response("**/gradio_api/run/predict*"):
            page.context.set_offline(False)
        expect(page.get_by_text(LOST)).to_have_count(0)


def test_an_upload_outlasts_a_cut_and_a_proxys_refusal(desktop, page, vectors):
    page.goto(desktop.url + "submit")
    page.get_by_role("tab", name="Anonymisation").click()
    page.get_by_role("tab", name="Vectors").click()
    faults = iter(
        [lambda route: route.abort(), lambda route: route.fulfill(status=502, body="<h1>Bad gateway</h1>")]
    )
    page.route("**/gradio_api/upload", lambda route: next(faults, lambda route: route.continue_())(route))
    page.locator("#embeddings-embeddings input[type=file]").set_input_files(vectors)
    expect(evaluate(page, "patient").get_by_role("link", name="patient")).to_be_visible()


def test_a_download_a_form_and_cancel_outlast_a_restart(start_app, page, speech, tmp_path):
    with slow_hub() as hub:
        home, variables = tmp_path / "home", {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path / "hub")}
        with start_app(home, **variables) as app:
            form = page.context.new_page()
            form.goto(app.url + "submit")
            upload(form, "privacy-anonymised", shutil.make_archive(tmp_path / "speech", "zip", speech))
            settings = {"features": "dvector=owner/model", "utility": []}
            files = {"anonymised": handle_file(tmp_path / "speech.zip")}
            app.client().predict("privacy", "long", files, None, settings, api_name="/submit")
            page.goto(app.url + "jobs")
            expect(page.locator(".job")).to_contain_text("downloading owner/model, once only: 3 of 8 MB")
            stopping = [psutil.Process(app.process.pid), *psutil.Process(app.process.pid).children()]
            for process in stopping:  # as a service manager does
                with suppress(psutil.NoSuchProcess):
                    process.terminate()
            assert app.process.wait() == 0
            expect(page.get_by_text(LOST)).to_be_visible()
            form.get_by_role("textbox", name="Name", exact=True).fill("typed meanwhile")
            form.get_by_label("Path of: Original speech").first.fill(str(speech))
            form.keyboard.press("Tab")
            expect(visible(form, ".state")).to_have_text("Waiting for the connection…")
        with closing(sqlite3.connect(home / "vbe.sqlite")) as store:
            assert store.execute("SELECT state, attempts FROM jobs").fetchall() == [("running", 0)]

        with start_app(home, port=urlsplit(app.url).port, **variables) as app:
            expect(form.locator("#privacy-anonymised .found")).to_contain_text("16 pairs")
            expect(page.get_by_text(LOST)).to_have_count(0)
            page.locator("#job-1").get_by_role("button", name="Cancel").click()
            expect(page.locator("#job-1 .tag")).to_have_text("cancelled")
            form.reload()
            expect(form.get_by_role("textbox", name="Name", exact=True)).to_have_value("typed meanwhile")
            expect(form.locator("#privacy-anonymised .arrived")).to_contain_text("speech.zip")
            workers = [
                one for one in psutil.Process(app.process.pid).children() if "worker" in str(one.cmdline())
            ]
        [worker] = workers  # whose app was killed just now
        with suppress(psutil.NoSuchProcess):
            until(lambda: worker.status() == psutil.STATUS_ZOMBIE)


def test_back_to_a_page_that_the_browser_kept(desktop, browser, vectors):
    """Playwright turns that cache off and loses track of a restored page, so this asks Chromium itself."""
    options = {"args": QUIET_BROWSER, "ignore_default_args": ["--disable-back-forward-cache"]}
    with browser.browser_type.launch(executable_path=shutil.which("chromium"), **options) as keeping:
        page = keeping.new_page()
        chromium = page.context.new_cdp_session(page)

        def run(script):
            with suppress(Error):  # the page is changing
                return chromium.send("Runtime.evaluate", {"expression": script})["result"].get("value")

        page.goto(desktop.url + "history")
        expect(page.locator("h1")).to_have_text("History")
        page.evaluate("window.kept = 'history'")
        page.get_by_role("link", name="Submit", exact=True).click()
        page.get_by_role("tab", name="Anonymisation").click()
        page.get_by_role("tab", name="Vectors").click()
        upload(page, "embeddings-embeddings", vectors)
        page.evaluate("window.kept = 'form'")
        expect(evaluate(page, "before Back").get_by_role("link", name="before Back")).to_be_visible()

        run("history.back()")
        until(
            lambda: run(
                "window.kept === 'form' && !document.querySelector('form:not([hidden]) .start').disabled"
            )
        )
        run("document.querySelector('#embeddings-name input').value = 'after Back'")
        run("document.querySelector('form:not([hidden]) .start').click()")
        until(
            lambda: run(
                "[...document.querySelectorAll('.job a.name')].some((link) => link.text === 'after Back')"
            )
        )
        run("history.go(-2)")
        until(lambda: run("window.kept === 'history' && document.body.innerText.includes('after Back')"))
