"""A host who never opens a terminal."""

import shutil

from playwright.sync_api import expect

from tests.made import mirror, serving
from tests.space.test_visit import upload, visible

LONG = 600_000


def choose_small_models(page):
    visible(page, "summary:text('More options')").click()
    page.get_by_role("checkbox", name="dvector").check()
    page.get_by_role("checkbox", name="(MOS)").uncheck()
    page.get_by_role("textbox", name="Whisper", exact=True).fill("tiny")


def test_from_an_empty_store_to_a_board_on_real_speech(data, start_app, page, tmp_path):
    with (
        serving(mirror(data, tmp_path / "mirror", 4, 4)) as url,
        start_app(tmp_path / "home", VBE_LIBRISPEECH=url, VBE_LIBRISPEECH_UNCHECKED="1") as app,
    ):
        page.goto(app.url)
        expect(page.get_by_role("button", name="Create the LibriSpeech benchmark")).to_be_visible()
        page.get_by_role("link", name="Host", exact=True).click()
        choose_small_models(page)
        page.get_by_role("textbox", name="WER limit").fill("1")  # tiny is hard of hearing
        page.get_by_role("button", name="Create the benchmark").click()
        page.wait_for_url("**/jobs")
        baselines = page.locator(".job", has_text="Baselines on librispeech")
        expect(baselines.locator(".bar .tag")).to_have_text("done", timeout=LONG)

        page.get_by_role("link", name="Leaderboard").click()
        ranked = page.locator(".board tbody tr:not(.unranked) a.name")
        expect(ranked.first).to_be_visible()
        names = {name.split()[0] for name in ranked.all_inner_texts()}
        assert names >= {"lowpass", "mcadams", "pitch", "convert"}
        expect(page.locator(".unranked .rank")).to_have_text("reference")
        expect(page.get_by_text("for training, 4 speakers")).to_be_visible()
        expect(page.get_by_text("synthetic voices")).to_have_count(0)

        page.get_by_role("link", name="Host", exact=True).click()
        page.get_by_text("Delete", exact=True).click()
        page.get_by_role("button", name="Delete librispeech for good").click()
        expect(page.get_by_text("There is none yet.")).to_be_visible()
        assert not list((app.home / "benchmarks").iterdir())


def test_a_host_freezes_an_upload_and_hands_out_a_key(start_app, page, speech, tmp_path):
    with start_app(tmp_path / "home") as app:
        page.goto(app.url + "host")
        page.get_by_label("The new account's name").fill("carol")
        page.get_by_role("button", name="Add an account").click()
        expect(page.locator(".key")).to_contain_text("vbe_")
        page.get_by_role("button", name="Remove carol").click()
        expect(page.get_by_text("carol")).to_have_count(0)

        page.get_by_role("tab", name="Anonymisation").click()
        upload(page, "privacy-benchmark-original", shutil.make_archive(tmp_path / "speech", "zip", speech))
        choose_small_models(page)
        page.get_by_role("button", name="Create the benchmark").click()
        expect(page.get_by_role("alert")).to_contain_text("A benchmark's name takes")
        page.get_by_role("textbox", name="Name", exact=True).fill("mine")
        page.get_by_role("button", name="Create the benchmark").click()
        expect(page.get_by_role("heading", name="Baselines on mine")).to_be_visible(timeout=LONG)
        page.get_by_role("link", name="Leaderboard").click()
        expect(page.get_by_text("4 speakers, 16 utterances")).to_be_visible()


def test_the_hosts_page_is_the_hosts_alone(public):
    for form in (
        {"do": do, "name": name}
        for do in ("delete", "baselines", "add", "remove")
        for name in ("small", "bob")
    ):
        for user in (None, "alice"):
            answer = public.event(public.http(user), "host", form=form)
            assert ("Only the host" in answer, "vbe_" in answer) == (True, False)
    seen = public.event(public.http("moderator"), "host")
    assert ("Remove bob" in seen, "Remove small" in seen, "Delete small" in seen) == (True, False, True)
    assert "Baselines on" not in public.event(public.http("moderator"), "jobs")
