"""Whole visits in Chromium."""

import csv
import json
import re
import shutil

import psutil
import pytest
import soundfile
from playwright.sync_api import expect

import vbe

# Markup for HTML, and for the two template languages that Gradio runs in the browser.
AWKWARD = "<img src=x onerror=boom()> ${boom()} {{7}}"


def visible(page, selector):
    return page.locator(selector).locator("visible=true")


def upload(page, field, path):
    page.locator(f"#{field} input[type=file]").set_input_files(path)
    expect(page.locator(f"#{field} .arrived")).to_be_visible()


def evaluate(page, name):
    page.get_by_role("textbox", name="Name", exact=True).fill(name)
    page.get_by_role("button", name="Evaluate").click()
    page.wait_for_url("**/jobs")
    return page.locator(".job").first


def download(page, link):
    with page.expect_download() as started:
        link.click()
    return started.value.path()


def test_an_entrant_goes_from_the_pack_to_the_board_and_compares(public, page, tmp_path):
    page.goto(public.url)
    expect(page.get_by_text("synthetic voices")).to_be_visible()
    pack = shutil.copy(download(page, page.get_by_text("Download the pack")), tmp_path / "pack.zip")
    vbe.write_baseline("lowpass", pack, tmp_path / "processed")
    processed = shutil.make_archive(tmp_path / "processed", "zip", tmp_path / "processed")

    page.get_by_role("link", name="Sign in").click()
    page.get_by_label("Your key").fill("vbe_wrong")
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("alert")).to_contain_text("no account")
    page.get_by_label("Your key").fill(public.keys["alice"])
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url("**/submit")

    upload(page, "entry-audio", processed)
    expect(page.get_by_label("Path of")).to_have_count(0)
    job = evaluate(page, AWKWARD)
    expect(job.locator("progress")).to_be_visible()
    page.goto(public.url + "submit")  # the job does not need its tab
    upload(page, "entry-audio", pack)
    expect(evaluate(page, "untouched").get_by_role("link", name="untouched")).to_be_visible(timeout=240_000)
    for card in page.locator(".job").all()[:2]:
        card.get_by_role("button", name="Delete its uploads").click()
        expect(card.get_by_text("kept until")).to_have_count(0)
    assert not [file for file in public.waiting_files() if file.suffix in (".zip", ".flac", ".wav")]

    page.get_by_role("link", name="Leaderboard").click()
    rows = page.locator(".board tbody tr")
    expect(rows).to_have_count(2)
    expect(page.locator("figure svg")).to_contain_text("Pareto front")
    page.get_by_role("searchbox").press_sequentially("UNTOU")
    expect(rows).to_have_count(1)
    page.get_by_role("searchbox").clear()
    expect(rows).to_have_count(2)
    page.get_by_role("link", name="System", exact=True).click()
    expect(rows.locator("a.name")).to_have_text([AWKWARD, "untouched"])
    with download(page, page.get_by_text("Download the board")).open() as file:
        board = {row["name"]: row for row in csv.DictReader(file)}
    expect(rows.first.locator(".score")).to_have_text(
        f"{float(board[AWKWARD]['mean_disclosure']):.2f}", use_inner_text=True
    )

    rows.first.locator("a.name").click()
    expect(page.locator("h1")).to_have_text(AWKWARD)
    expect(page.locator(".headline")).to_contain_text("picks the right speaker out of 4")
    page.get_by_text("Download", exact=True).click()
    run = json.loads(download(page, page.get_by_role("link", name="JSON")).read_text())
    assert (run["name"], run["owner"]) == (AWKWARD, "alice")
    expect(page.get_by_role("link", name="Bundle")).to_have_count(0)  # it would give the split away

    page.get_by_role("link", name="Compare with").click()
    page.get_by_label("Compare untouched").check()
    page.get_by_role("link", name="Compare 2 runs").click()
    expect(page.get_by_role("heading", name="Paired differences")).to_be_visible()
    expect(page.locator("figure svg").first).to_contain_text(f"run {run['id']}")

    assert not any("libtorch" in part.path for part in psutil.Process(public.process.pid).memory_maps())


def test_the_host_evaluates_a_folder_then_renames_publishes_and_deletes(desktop, page, speech):
    page.goto(desktop.url)
    expect(page.get_by_role("button", name="Score the sample")).to_be_visible()
    page.get_by_role("link", name="Evaluate my own speech").click()
    expect(page.get_by_role("tab", name="Audio")).to_be_visible()
    page.get_by_role("button", name="Evaluate").click()
    expect(page.get_by_role("alert")).to_contain_text("needs: Anonymised speech")
    page.get_by_label("Path of: Anonymised speech").fill(str(speech))
    visible(page, "summary:text('More options')").click()
    page.get_by_role("checkbox", name="dvector").check()
    page.get_by_role("checkbox", name="(WER)").uncheck()
    page.get_by_role("checkbox", name="(MOS)").uncheck()
    evaluate(page, "").get_by_role("link", name=speech.name).click(timeout=240_000)

    expect(page.locator("figure svg").first).to_contain_text("beta-binomial fit")
    expect(page.get_by_text("What the speech lost")).to_have_count(0)
    page.get_by_text("Rename").click()
    page.get_by_label("New name").fill("mine")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("h1")).to_have_text("mine")
    page.get_by_role("button", name="Publish").click()
    expect(page.locator(".tag.good")).to_have_text("published")
    link = page.url
    page.get_by_text("Delete", exact=True).click()
    page.get_by_role("button", name="Delete for good").click()
    page.wait_for_url("**/history")
    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("There is no run")


def test_a_protection_meets_every_purifier(desktop, page, speech, tmp_path):
    protected = shutil.copytree(speech, tmp_path / "protected")
    for file in list(protected.rglob("*.opus")):  # played backwards, which lowers a verifier's score
        wave, rate = soundfile.read(file)
        soundfile.write(file.with_suffix(".wav"), wave[::-1], rate)
        file.unlink()
    page.goto(desktop.url + "submit")
    expect(page.get_by_role("tab", name="Audio")).to_be_visible()
    page.get_by_role("tab", name="Purification").click()
    upload(page, "purifiers-clean", shutil.make_archive(tmp_path / "clean", "zip", speech))
    page.locator("#purifiers-protected").get_by_role("textbox").fill(str(protected))
    visible(page, "summary:text('More options')").click()
    expect(visible(page, "text=non-commercial use only")).to_have_count(1)
    page.get_by_role("textbox", name="Threshold").fill("0.85")
    page.get_by_role("checkbox", name="dvector").check()
    page.get_by_role("checkbox", name="(WER)").uncheck()
    page.get_by_role("checkbox", name="(MOS)").uncheck()
    job = evaluate(page, "reversed")
    expect(job.locator("tbody tr")).to_have_count(6, timeout=240_000)
    job.get_by_role("link", name="lowpass on reversed").click()
    page.get_by_role("heading", name="Scores and thresholds").click()
    expect(page.locator(".fold[open] figure svg").first).to_contain_text("restored (ARR)")
    page.get_by_role("heading", name="Listen").click()  # an upload, a folder, and what the job made
    expect(page.locator(".excerpt").first.locator("audio")).to_have_count(3)


def test_many_systems_become_one_table(desktop, page, speech, tmp_path):
    page.goto(desktop.url + "submit")
    expect(page.get_by_role("tab", name="Audio")).to_be_visible()
    page.get_by_role("tab", name="Many systems").click()
    page.locator("#study-original").get_by_role("textbox").fill(str(speech))
    upload(page, "study-systems", shutil.make_archive(tmp_path / "untouched", "zip", speech))
    page.get_by_role("textbox", name="Baselines").fill("pitch@semitones=2, 4")
    visible(page, "summary:text('More options')").click()
    page.get_by_role("checkbox", name="dvector").check()
    page.get_by_role("checkbox", name="(WER)").uncheck()
    page.get_by_role("checkbox", name="(MOS)").uncheck()
    evaluate(page, "paper").get_by_role("link", name="See the table").click(timeout=240_000)

    expect(page.locator("table").first.locator("tbody tr")).to_have_count(4)
    page.get_by_text("Download", exact=True).click()
    text = download(page, page.get_by_role("link", name="CSV")).read_text()
    assert all(name in text for name in ("Original", "untouched", "pitch semitones=2", "pitch semitones=4"))


@pytest.mark.parametrize("path", ["", "submit", "history"])
def test_nothing_spills_off_a_phone(public, page, path):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(public.url + path)
    expect(page.locator("h1")).to_have_text(re.compile(r"\w"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
