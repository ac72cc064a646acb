"""Mistakes in the forms, each corrected in one field, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect

from space.pages import jobs
from space.views import Visit
from tests.space.test_visit import evaluate, upload, visible
from vbe.jobs import queue
from vbe.jobs.opening import queue_sample
from vbe.store.runs import HOST

SCORES = "utterance,protected,purified\n" + "".join(f"u{at},0.{at + 1},0.{9 - at}\n" for at in range(8))


@pytest.fixture
def sent(page):
    """The uploads that the page has made."""
    made = []
    page.on("request", lambda one: one.method == "POST" and "/upload" in one.url and made.append(one))
    return made


def open_form(page, app, *tabs):
    page.goto(app.url + "submit")
    for tab in tabs:
        page.get_by_role("tab", name=tab).click()


def drop(page, field, *paths):
    """As from a file manager."""
    page.locator(f"#{field} .drop").scroll_into_view_if_needed()
    box, browser = page.locator(f"#{field} .drop").bounding_box(), page.context.new_cdp_session(page)
    data = {"items": [], "files": [*map(str, paths)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        browser.send(
            "Input.dispatchDragEvent", {"type": kind, "x": box["x"] + 5, "y": box["y"] + 5, "data": data}
        )


def test_a_wrong_file_and_a_wrong_threshold_never_reach_the_queue(desktop, page, sent, tmp_path):
    (tmp_path / "wrong.csv").write_text("utterance,protected\nu1,0.2\n")
    (tmp_path / "right.csv").write_text(SCORES)
    page.set_viewport_size({"width": 360, "height": 400})
    open_form(page, desktop, "Purification", "Scores")
    scores, threshold = (
        page.locator("#purification-scores-scores"),
        page.locator("#purification-scores-threshold"),
    )
    scores.get_by_role("textbox").fill("~data/x.csv")
    page.get_by_role("button", name="Evaluate").click()
    expect(scores.get_by_role("alert")).to_contain_text("There is no file or folder")
    expect(scores.get_by_role("alert")).to_be_in_viewport()
    scores.get_by_role("textbox").clear()
    upload(page, "purification-scores-scores", tmp_path / "wrong.csv")
    expect(scores.get_by_role("alert")).to_contain_text("purified")
    assert str(desktop.home) not in scores.inner_text()

    scores.get_by_role("button", name="Remove wrong.csv").click()
    threshold.get_by_role("textbox").fill("0,75")
    upload(page, "purification-scores-scores", tmp_path / "right.csv")
    expect(threshold.get_by_role("alert")).to_contain_text("not a number such as 0.75")
    expect(scores.get_by_role("status")).to_have_text("Found 8 utterances.")
    page.reload()
    expect(threshold.get_by_role("textbox")).to_have_value("0,75")
    threshold.get_by_role("textbox").fill("0.75")
    job = evaluate(page, "")
    expect(job.get_by_role("link", name="right", exact=True)).to_be_visible()
    expect(job.locator(".warning").first).to_contain_text("blocked")  # the run's own warning
    assert (len(sent), page.get_by_text("wrong").count()) == (2, 0)


def test_a_dropped_folder_is_checked_and_its_failed_job_is_edited(desktop, page, sent, speech, tmp_path):
    folder = shutil.copytree(speech, tmp_path / "anon_a0.8" / ("é" * 100))
    open_form(page, desktop, "Anonymisation")
    page.get_by_label("Path of: Original speech").locator("visible=true").fill(f'"{speech}"')
    visible(page, "summary:text('More options')").click()
    page.get_by_role("checkbox", name="(WER)").uncheck()
    page.get_by_role("checkbox", name="(MOS)").uncheck()
    page.get_by_role("textbox", name="Seed").fill("7")
    page.get_by_role("textbox", name="Your own models").fill("fo")
    drop(page, "privacy-anonymised", folder.parent)
    expect(page.locator("#privacy-anonymised .found")).to_contain_text("16 pairs, 16 transcripts")
    expect(visible(page, ".state")).to_contain_text("under a minute")
    job = evaluate(page, "")
    expect(job.locator(".warning")).to_contain_text("There is no feature called 'fo'")
    expect(job).to_contain_text("kept until")

    job.get_by_role("link", name="Edit and run again").click()
    expect(page.locator("#privacy-anonymised .arrived")).to_contain_text("anon_a0.8.tar")
    visible(page, "summary:text('More options')").click()
    expect(page.get_by_role("textbox", name="Seed")).to_have_value("7")
    page.get_by_role("textbox", name="Your own models").fill("f0")
    page.get_by_role("button", name="Evaluate").click()
    expect(page.locator(".job").first.get_by_role("link", name="anon_a0.8", exact=True)).to_be_visible()
    assert len(sent) == 1


def test_an_error_names_the_field_that_cures_it(desktop, page, vectors):
    open_form(page, desktop, "Anonymisation", "Vectors")
    page.get_by_role("radio", name="ignorant").check()
    upload(page, "embeddings-embeddings", vectors)
    expect(page.get_by_role("alert")).to_contain_text(
        "add “Embeddings of the original speech” (under More options)"
    )
    visible(page, "summary:text('More options')").click()
    page.get_by_role("textbox", name="Speaker pattern").fill("(")
    visible(page, "summary:text('More options')").click()
    page.get_by_role("button", name="Evaluate").click()
    expect(page.locator("#embeddings-speakers").get_by_role("alert")).to_be_in_viewport()


def test_a_cancelled_sample_can_be_started_again(home):

    queue_sample(HOST)
    jobs.act(Visit(HOST, {}), {"cancel": "1"})
    assert 'name="again" value="1"' in jobs.draw(Visit(HOST, {}))
    for _ in range(2):
        jobs.act(Visit(HOST, {}), {"again": "1"})
    assert [(job.action, job.state) for job in queue.list_jobs(HOST)] == [
        ("demo", "queued"),
        ("demo", "cancelled"),
    ]
