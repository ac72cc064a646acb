"""A hub on loopback whose weights arrive in part, and then as the test decides."""

import hashlib
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "c" * 40
NAME = "pretrained.pt"
WEIGHTS = bytes(range(256)) * 2**15  # 8 MB
FIRST = 3 * 2**20


class _Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, content = self.server, json.dumps({"id": "owner/model", "sha": COMMIT}).encode()
        if "/tree/" in self.path:
            content = json.dumps(
                [{"type": "file", "path": NAME, "size": len(WEIGHTS), "oid": COMMIT}]
            ).encode()
        weights = self.path.endswith(NAME)
        whole = WEIGHTS if weights else content
        start = int(self.headers.get("range", "bytes=0-")[6:].partition("-")[0])
        self.send_response(hub.status if weights and hub.status else 206 if start else 200)
        self.send_header("Content-Length", str(len(whole) - start))
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(whole).hexdigest())
        self.end_headers()
        if self.command == "HEAD":
            return
        with suppress(OSError):  # the client may have left
            self.wfile.write(whole[start:FIRST])
            if weights and hub.released.wait():
                self.wfile.write(hub.rest(whole[max(start, FIRST) :]))

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def slow_hub():
    """The rest comes once `released` is set, as `rest` alters it. A `status` refuses the weights."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Hub) as hub:
        hub.url, hub.released = f"http://127.0.0.1:{hub.server_port}", threading.Event()
        hub.status, hub.rest = 0, bytes
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.released.set()
            hub.shutdown()
