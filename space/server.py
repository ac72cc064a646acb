"""Puts the pages, the API and the routes together, and starts them beside a worker."""

import os
import signal
import webbrowser
from pathlib import Path

import gradio as gr
from authlib.integrations.base_client import OAuthError
from starlette.middleware import Middleware

from space import api, clips, downloads, uploads
from space.guard import Guard, is_loopback
from space.pages import account, bundle, compare, history, job_form, jobs, leaderboard, run, submit, table
from space.pages import host as hosting
from space.process import allow_open_files, without_proxy
from space.visitors import space_id
from vbe.errors import VbeError
from vbe.jobs.opening import open_bench
from vbe.jobs.queue import excuse_interruption
from vbe.jobs.supervisor import start_worker
from vbe.report.html import STYLE
from vbe.store.database import database

PAGES = {
    "submit": submit,
    "jobs": jobs,
    "history": history,
    "import": bundle,
    "run": run,
    "compare": compare,
    "table": table,
    "account": account,
    "host": hosting,
}
# Gradio would keep a copy of every component for each of the last 10,000 page loads. No page needs its copy.
SESSIONS = 50
STATIC = Path(__file__).parent / "static"
# The system's own fonts, so that nothing is fetched from another host.
THEME = gr.themes.Base(
    primary_hue="blue",
    neutral_hue="slate",
    font=["system-ui", "sans-serif"],
    font_mono=["ui-monospace", "monospace"],
).set(
    button_primary_background_fill="*primary_600",
)


def serve(host: str, port: int | None, *, public: bool = False, open_browser: bool = False) -> None:
    public = public or is_exposed(host)
    database()  # a store that cannot be opened or restored stops the start
    uploads.open_inboxes()
    if space_id():
        open_bench()
    allow_open_files()
    blocks = build()
    try:
        with without_proxy(host):
            url = _launch(blocks, host, port, public)
    except OSError as error:
        raise VbeError(f"The app cannot listen on {host}: choose another --port or --host.") from error
    start_worker()
    print(f"vbe is at {url} ({'open to visitors' if public else 'for this computer only'})", flush=True)
    if open_browser:
        webbrowser.open(url)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # how a service manager says Ctrl-C
    blocks.block_thread()
    excuse_interruption()


def _launch(blocks: gr.Blocks, host: str, port: int | None, public: bool) -> str:
    _, url, _ = blocks.launch(
        server_name=f"[{host}]" if ":" in host and "[" not in host else host,
        server_port=port,
        prevent_thread_lock=True,
        quiet=True,
        theme=THEME,
        css=STYLE + "".join(file.read_text(encoding="utf-8") for file in sorted(STATIC.glob("*.css"))),
        favicon_path=STATIC / "icon.svg",
        footer_links=[],
        app_kwargs={
            "routes": [
                route
                for part in (downloads, clips, uploads, account, job_form)
                for route in part.router.routes
            ],
            "middleware": [Middleware(Guard, public=public, pages=tuple(PAGES))],
            "exception_handlers": {OAuthError: account.declined},
        },
        state_session_capacity=SESSIONS,
        # Each of these is on by default somewhere.
        share=False,
        ssr_mode=False,
        pwa=False,
        mcp_server=False,
        num_workers=0,
        run_history=False,
        enable_monitoring=False,
        show_error=False,
    )
    return url


def is_exposed(host: str) -> bool:
    """Whether anything says that other people are meant to reach the app."""
    shared = os.environ.get("GRADIO_SHARE", "").lower() == "true"
    return shared or any(map(os.environ.get, ("SPACE_ID", "GRADIO_ROOT_PATH"))) or not is_loopback(host)


def build() -> gr.Blocks:
    with gr.Blocks(title="Voice privacy bench", analytics_enabled=False, fill_width=True) as blocks:
        leaderboard.build()
        api.build()
    for path, page in PAGES.items():
        with blocks.route(path.capitalize(), path, show_in_navbar=False):
            page.build()
    return blocks.queue(default_concurrency_limit=None)
