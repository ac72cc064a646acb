"""Reading results in Chromium: a run's page, listening, the history, the boards and comparisons."""

import csv
import html
import re
import tempfile
from datetime import UTC, datetime

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

import vbe
from tests.made import vectors, voices, waves_of, written
from vbe.db import boards, runs
from vbe.store.database import writing
from vbe.store.runs import Filing

PHONE = {"width": 360, "height": 700}
PUBLISHED = Filing(public=True)


def spectrum(wave):
    frames = wave[: len(wave) // 128 * 128].reshape(-1, 128)
    levels = np.log(np.abs(np.fft.rfft(frames * np.hanning(128))).mean(axis=0))
    return levels - levels.mean()


def deaf(_wave):
    return "marmalade"


def purifier(folder, name, restored):
    """A published run from scores, in which so many of ten blocked utterances are restored."""
    rows = (f"u{at},s{at},0.1,{0.9 if at < restored else 0.2}\n" for at in range(10))
    (folder / "scores.csv").write_text("utterance,speaker,protected,purified\n" + "".join(rows))
    return vbe.evaluate_purification_scores(folder / "scores.csv", 0.5, name=name, filing=PUBLISHED)


@pytest.fixture(scope="module")
def bench(tmp_path_factory, start_app, with_benchmark):
    """A public app. Runs 1 to 30 are on a second board, 31 and 32 are of vectors, and 33 has no plot."""
    home, folder = tmp_path_factory.mktemp("bench"), tmp_path_factory.mktemp("inputs")
    keys = with_benchmark(home)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VBE_HOME", str(home))
        made = [
            purifier(folder, f"filter {chr(97 + at % 26) * 3}{'x' * (at > 25)}", at % 10) for at in range(30)
        ]
        with writing() as connection:
            [small] = boards.all_benchmarks(connection)
            boards.insert_benchmark(connection, {**small, "name": "washed", "track": "purification"})
            for run in made:
                arr = next(row for row in run.metrics if row.metric == "arr")
                entry = {"score": arr.value, "low": arr.low, "high": arr.high, "wer": run.id / 100}
                entry |= {"benchmark": "washed", "attacker": "", "edition": small["edition"]}
                runs.insert_entry(connection, run.id, entry, 10, np.zeros(100, "<f4").tobytes())
                runs.update(connection, run.id, created=datetime(2026, 3, run.id, 9, 30, tzinfo=UTC))
        for name, noise in (("mcadams (baseline)", 1.5), ("noisier", 3)):
            vbe.evaluate_embeddings(vectors(noise), original=vectors(0.5), name=name, filing=PUBLISHED)
        (folder / "trials").write_text("a u1 target\nb u1 nontarget\nc u2 target\nd u2 nontarget\n")
        (folder / "scores").write_text("a u1 0.9\nb u1 0.1\nc u2 0.8\nd u2 0.2\n")
        vbe.evaluate_scores(folder / "scores", lists=folder / "trials", name="unranked", filing=PUBLISHED)
    with start_app(home, "--public", VBE_HOSTS="moderator") as app:
        app.keys = keys
        yield app


def on_screen(page, cell):
    box = cell.bounding_box()
    return box["x"] >= 0 and box["x"] + box["width"] <= page.viewport_size["width"]


def listen(page, url):
    page.goto(url)
    page.get_by_role("heading", name="Listen").click()
    return page.locator(".excerpt")


def test_the_owner_listens_until_the_audio_moves_or_changes(desktop, page, tmp_path, monkeypatch):
    monkeypatch.setenv("VBE_HOME", str(desktop.home))
    monkeypatch.setattr(tempfile, "tempdir", tempfile.mkdtemp(dir=tmp_path))  # so these folders are lasting
    original = voices(tmp_path / "original", 6, 4)
    halved = {name: wave[: len(wave) // 2] for name, wave in waves_of(original, "opus").items()}
    anonymised = written(halved, tmp_path / "anonymised")
    settings = vbe.Settings(features=[spectrum], asr=deaf, utility=["wer"])
    run = vbe.evaluate_privacy(anonymised, original=original, settings=settings)

    excerpt = listen(page, f"{desktop.url}run?id={run.id}").first
    expect(page.locator(".cost")).to_contain_text("WER 100.0%")
    expect(page.locator(".listen h3")).to_have_text(["Most exposed", "Worst transcribed"])
    expect(excerpt.locator(".heard ins")).to_have_text(["marmalade"] * 2)
    name, player = excerpt.locator("b").first.inner_text(), excerpt.locator("audio").last
    excerpt.scroll_into_view_if_needed()
    expect(excerpt.get_by_alt_text(f"{name}, anonymised")).to_have_js_property("naturalWidth", 600)
    length = player.evaluate("audio => audio.play().then(() => audio.seekable.end(0))")
    assert length == pytest.approx(len(halved[name]) / 16000, abs=1e-3)
    clip = player.get_attribute("src")
    whole, part = (desktop.http().get(clip, headers=asked) for asked in ({}, {"range": "bytes=2-5"}))
    assert (part.status_code, part.content) == (206, whole.content[2:6])

    next(original.rglob(f"{name}.opus")).unlink()
    soundfile.write(anonymised / f"{name}.wav", halved[name][::-1], 16000)
    excerpt = listen(page, page.url).first
    expect(page.locator(".listen summary")).to_contain_text("audio has moved or changed")
    expect(excerpt.locator(".warning")).to_contain_text(["moved or deleted", "has changed since the run"])
    expect(excerpt.locator("audio")).to_have_count(0)
    assert desktop.http().get(clip).status_code == 404


def test_a_public_app_plays_nothing_even_to_its_host(bench, speech, monkeypatch):
    monkeypatch.setenv("VBE_HOME", str(bench.home))
    settings = vbe.Settings(features=[spectrum], utility=[])
    run = vbe.evaluate_privacy(speech, settings=settings, filing=PUBLISHED)
    try:
        assert list(bench.home.glob("listening/*/*.flac"))
        for http in map(bench.http, (None, "alice", "moderator")):
            shown = bench.event(http, "run", f"id={run.id}")
            assert run.name in shown
            assert "Listen" not in shown
            for part in ("", "/spectrogram"):
                assert "plays no audio" in http.get(f"download/clip/{run.id}/0/anonymised{part}").text
    finally:
        vbe.delete_run(run.id)


def test_a_run_leads_with_its_answer_and_explains_each_term_once(bench, page):
    page.goto(bench.url + "run?id=31")
    expect(page.locator(".headline")).to_contain_text("picks the right speaker")
    for kind in ("table", "figure"):
        expect(page.locator(kind).locator("visible=true")).to_have_count(1)
    expect(page.locator("details .warning")).to_have_count(0)
    meaning = page.get_by_text("the bits of a speaker's identity that a rank gives away")
    expect(meaning).to_have_count(1)
    expect(meaning).to_be_hidden()
    page.get_by_role("heading", name="Who is exposed").click()
    term = page.locator(".fold[open]").get_by_role("button", name="MeanD").first
    term.click()
    expect(meaning).to_be_in_viewport()
    above, below = sorted((one.bounding_box() for one in (term, meaning)), key=lambda box: box["y"])
    assert 0 <= below["y"] - above["y"] - above["height"] < 20
    page.keyboard.press("Escape")
    expect(meaning).to_be_hidden()

    page.get_by_text("Download", exact=True).click()
    expect(page.get_by_role("link", name="Plots")).to_be_visible()
    page.goto(bench.url + "run?id=33")
    page.get_by_text("Download", exact=True).click()
    expect(page.get_by_role("link", name="Analysis")).to_be_visible()
    expect(page.get_by_role("link", name="Plots")).to_have_count(0)


def test_a_run_is_found_by_what_the_history_shows(bench, page):
    page.goto(bench.url + "history?p=9")
    expect(page.get_by_label("Paging")).to_contain_text("Page 2 of 2")
    names = page.locator(".runs .name")
    expect(names.last).to_have_text("filter aaa")
    for search, found in (("mcadams baseline", "mcadams (baseline)"), ("2026-03-02 host", "filter bbb")):
        page.get_by_role("searchbox").fill(search)
        expect(names).to_have_text([found])
    page.get_by_role("searchbox").clear()
    page.get_by_label("From").fill("2026-03-03")
    page.get_by_label("Until").press_sequentially("03042026", delay=60)  # answers come between the keys
    expect(names).to_have_text(["filter ddd", "filter ccc"])


def test_a_link_to_another_page_of_a_list_opens(bench):
    view = bench.event(bench.http(), "", "benchmark=washed&p=2")
    link = html.unescape(re.search(r'href="([^"]+)">Previous', view)[1])
    assert bench.http().get(link).status_code == 200
    assert "Page 1 of 2" in bench.event(bench.http(), "", link.partition("?")[2])


def test_the_host_imports_bundles(bench, page, home, tmp_path, monkeypatch):
    run = vbe.evaluate_embeddings(vectors(), name="from afar")
    whole = vbe.export_run(run.id, "bundle")[1]
    (tmp_path / "cut.zip").write_bytes(whole[:2000])
    (tmp_path / "whole.zip").write_bytes(whole)
    page.context.add_cookies([{"name": "vbe-key", "value": bench.keys["moderator"], "url": bench.url}])
    page.goto(bench.url + "history")
    page.get_by_role("link", name="Import a bundle").click()
    expect(page.locator("#bundles .drop")).to_be_visible()
    page.locator("#bundles input[type=file]").set_input_files([tmp_path / "cut.zip", tmp_path / "whole.zip"])
    expect(page.get_by_role("alert")).to_contain_text("cut.zip is not a whole vbe bundle")
    assert not bench.waiting_files()
    page.get_by_role("link", name="from afar").click()
    expect(page.locator(".headline")).to_have_text(run.headline)


@pytest.mark.parametrize(
    ("path", "said", "link", "heading", "ticked"),
    [
        ("compare?ids=30,31", "different tracks", "Choose other runs", "History", 2),
        ("?benchmark=gone", "gone", "The boards", "Leaderboard", 0),
    ],
)
def test_a_refusal_leads_back(bench, page, path, said, link, heading, ticked):
    page.goto(bench.url + path)
    expect(page.get_by_role("alert")).to_contain_text(said)
    page.get_by_role("link", name=link).click()
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.locator("h1")).to_have_text(heading)
    expect(page.locator(".pick:checked")).to_have_count(ticked)


def test_a_board_gives_counts_and_the_csv_of_its_filter_then_keeps_its_name_through_signing_in(bench, page):
    page.goto(bench.url + "?benchmark=washed&p=9")
    expect(page.get_by_label("Paging")).to_contain_text("Page 2 of 2")
    page.get_by_label("Highest word error rate").select_option("5")
    rows = page.locator(".board tbody tr")
    expect(rows).to_contain_text([f"{count} of 10" for count in (4, 3, 2, 1, 0)])
    with page.expect_download() as started:
        page.get_by_role("link", name="as CSV").click()
    listed = list(csv.DictReader(started.value.path().read_text().splitlines()))
    assert [row["name"] for row in listed] == rows.locator("a.name").all_inner_texts()
    assert (listed[0]["arr"], listed[0]["restored"][:7]) == ("0.4", "4 of 10")
    assert "arr, low, high and wer: fractions" in listed[0]["units"]

    page.get_by_role("link", name="Submit an entry").click()
    page.locator(".signed-out").get_by_role("link", name="Sign in").click()
    for key in ("vbe_wrong", bench.keys["bob"]):
        page.get_by_label("Your key").fill(key)
        with page.expect_navigation():
            page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_label("Benchmark", exact=True)).to_have_value("washed")


@pytest.mark.parametrize("path", ["?benchmark=washed", "compare?ids=31,32", "run?id=5"])
def test_a_phone_shows_every_figure_with_its_name(bench, page, path):
    page.set_viewport_size(PHONE)
    page.goto(bench.url + path)
    row = page.locator("tbody tr").first
    expect(row.locator(".label").first).to_be_visible()
    expect(row).to_contain_text(re.compile("MeanD|ARR"))
    assert all(on_screen(page, cell) for cell in row.locator("td:visible").all())
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_names_stay_while_a_wide_table_scrolls(bench, page):
    page.set_viewport_size({"width": 660, "height": 700})
    page.goto(bench.url + "table?ids=31,32")
    assert page.locator(".scroll").first.evaluate("box => (box.scrollLeft = 9999, box.scrollLeft)") > 100
    expect(page.get_by_role("cell", name="noisier")).to_be_in_viewport(ratio=0.99)
