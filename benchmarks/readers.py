"""python -m benchmarks.readers --data ../shared/data

Times the app's first page, then has twenty readers browse it without a pause during an evaluation.
The exit status is 1 if the page is late, a reader sees an error, or the evaluation was not running.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx

READERS = 20
READING_SECONDS = 20
FIRST_PAGE_SECONDS = 10
# A page, its query, and words that only a sound answer holds.
VIEWS = [
    ("", "", "Pareto front"),
    ("history", "", "picks the right speaker"),
    ("run", "id=1", "Rank histograms"),
    ("compare", "ids=1,2", "Paired differences"),
]
QUIET_BROWSER = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


def fill_board(scratch: Path) -> None:
    import vbe
    from vbe.sample import SPEECH

    settings = vbe.Settings(features=["dvector"], whisper="tiny", utility=["wer"], utility_subset=6)
    pack = vbe.freeze_privacy("sample", SPEECH, settings=settings).pack
    vbe.write_baseline("lowpass", pack, scratch / "lowpass")
    for entry in (pack, scratch / "lowpass"):
        vbe.enter_benchmark("sample", entry, filing=vbe.Filing(public=True))


def read(url: str, until: float, reader: int) -> list[float | None]:
    """The seconds that each page and its view took, or None for an error."""
    taken: list[float | None] = []
    with httpx.Client(base_url=url, timeout=30, trust_env=False) as http:
        pages = http.get("config").json()["page"]
        while (began := time.perf_counter()) < until:
            page, query, words = VIEWS[(reader + len(taken)) % len(VIEWS)]
            event = {"data": [], "fn_index": pages[page]["dependencies"][0], "event_data": {}}
            try:
                http.get(f"{page}?{query}").raise_for_status()
                sound = words in http.post(f"gradio_api/run/predict?{query}", json=event).text
            except httpx.HTTPError:
                sound = False
            taken.append(time.perf_counter() - began if sound else None)
    return taken


def read_during_evaluation(url: str, speech: Path) -> bool:
    from vbe.jobs.queue import get_job, submit
    from vbe.store.runs import HOST

    job = submit("privacy", HOST, name="load", paths={"anonymised": str(speech)})
    for _ in range(600):
        if get_job(job, HOST).stage:
            break
        time.sleep(0.1)
    with ThreadPoolExecutor(READERS) as pool:
        each = pool.map(partial(read, url, time.perf_counter() + READING_SECONDS), range(READERS))
        taken = [seconds for own in each for seconds in own]
    sound, state = [seconds for seconds in taken if seconds is not None], get_job(job, HOST).state
    print(
        f"{READERS} readers for {READING_SECONDS} s: {len(taken)} pages, {len(taken) - len(sound)} errors, "
        f"median {statistics.median(sound):.2f} s, slowest {max(sound):.2f} s; the evaluation is {state}"
    )
    return len(sound) == len(taken) and state == "running"


def main() -> int:
    from playwright.sync_api import sync_playwright

    parser = argparse.ArgumentParser(prog="python -m benchmarks.readers", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder whose eval/ holds LibriSpeech")
    speech = parser.parse_args().data / "eval"
    if not (speech.is_dir() and shutil.which("chromium")):
        parser.error(f"this needs the folder {speech}, and chromium on the PATH")
    with (
        tempfile.TemporaryDirectory(prefix="vbe-readers-", ignore_cleanup_errors=True) as scratch,
        sync_playwright() as playwright,
    ):
        os.environ["VBE_HOME"] = str(Path(scratch) / "home")
        fill_board(Path(scratch))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET_BROWSER)
        page, began = browser.new_page(), time.perf_counter()
        command = [sys.executable, "-m", "space", "--public", "--host", "127.0.0.1"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as app:
            try:
                assert app.stdout
                url = app.stdout.readline().split()[3]
                listening = time.perf_counter() - began
                page.goto(url)
                page.wait_for_selector(".board")
                first = time.perf_counter() - began
                browser.close()
                print(f"first page: listening after {listening:.1f} s, board on screen after {first:.1f} s")
                return int(not read_during_evaluation(url, speech) or first > FIRST_PAGE_SECONDS)
            finally:
                app.kill()


if __name__ == "__main__":
    sys.exit(main())
