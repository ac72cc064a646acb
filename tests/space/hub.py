"""Hugging Face's side of a login and of a token check, on loopback."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import httpx
from joserfc import jwt
from joserfc.jwk import OctKey

KEY = OctKey.import_key(b"k" * 32, {"kid": "hub"})
ALICE = {"type": "user", "name": "alice"}
TOKENS = {
    "Bearer hf_alice": (200, ALICE | {"auth": {"accessToken": {"role": "fineGrained"}}}),
    "Bearer hf_oauth_alice": (200, ALICE | {"auth": {}}),
    "Bearer hf_busy": (429, {}),
}
# As on the hub, the frame never scrolls, and takes the height that the app asks for through iframe-resizer.
FRAME = """<!doctype html><body style="margin: 0"><h1>A Space</h1>
<iframe id="space" src="APP" scrolling="no" style="width: 100%; height: 500px; border: 0"></iframe>
<script>
const greeting =
  "[iFrameSizer]space:8:false:false:32:true:true:null:bodyOffset:null:null:0:false:parent:scroll";
space.onload = () => space.contentWindow.postMessage(greeting, "*");
onmessage = ({ data }) => {
  const [, height, , cause] = String(data).split(":");
  if (data === "[iFrameResizerChild]Ready") space.onload();
  else if (cause === "size") space.style.height = `${height}px`;
};
</script>"""


class Hub(BaseHTTPRequestHandler):
    """Whoever logs in is bob."""

    def do_GET(self):
        url, root = httpx.URL(self.path), f"http://{self.headers['host']}"
        match url.path:
            case "/api/whoami-v2":
                self.answer(*TOKENS.get(self.headers["authorization"], (401, {})))
            case "/.well-known/openid-configuration":
                places = {
                    "authorization_endpoint": "authorize",
                    "token_endpoint": "token",
                    "jwks_uri": "keys",
                }
                about = {"issuer": root, "id_token_signing_alg_values_supported": ["HS256"]}
                self.answer(200, about | {key: f"{root}/{path}" for key, path in places.items()})
            case "/spaces/bench":
                self.send_response(200)
                self.send_header("content-type", "text/html")
                self.end_headers()
                self.wfile.write(FRAME.replace("APP", url.params["app"]).encode())
            case "/keys":
                self.answer(200, {"keys": [KEY.as_dict()]})
            case "/authorize":
                granted = {"state": url.params["state"], "code": url.params["nonce"]}
                self.answer(302, {}, httpx.URL(url.params["redirect_uri"]).copy_merge_params(granted))
            case _:
                self.answer(404, {})

    def do_POST(self):
        form, now = (
            dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode())),
            time.time(),
        )
        claims = {"iss": f"http://{self.headers['host']}", "aud": "bench", "iat": now, "exp": now + 3600}
        claims |= {"nonce": form["code"], "sub": "2", "preferred_username": "bob"}
        signed = jwt.encode({"alg": "HS256", "kid": "hub"}, claims, KEY)
        self.answer(
            200, {"access_token": "a", "token_type": "bearer", "expires_in": 3600, "id_token": signed}
        )

    def answer(self, status, body, location=None):
        self.send_response(status)
        if location:
            self.send_header("location", str(location))
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@contextmanager
def running_hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
