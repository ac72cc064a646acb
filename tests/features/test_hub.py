"""The real hub client, against a local server that plays the hub."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants, hf_api

from vbe.errors import ModelUnavailable
from vbe.models.transformer_files import find_transformer
from vbe.models.weights import hub_folder
from vbe.utility.whisper import Whisper

COMMIT = "c" * 40
FILES = {
    "config.json": b'{"model_type": "wavlm"}',
    "preprocessor_config.json": b"{}",
    "pytorch_model.bin": b"w",
}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        hub.agents.add(self.headers["User-Agent"])
        if "/tree/" in self.path:
            listed = [{"type": "file", "path": n, "size": len(c), "oid": COMMIT} for n, c in FILES.items()]
            content = json.dumps(listed).encode()
        else:
            content = FILES.get(name) or json.dumps({"id": "owner/model", "sha": COMMIT}).encode()
        self.send_response(hub.refusals.get(name, 200))
        self.send_header("Content-Length", str(len(content)))
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hub.hash(content).hexdigest())
        self.end_headers()
        self.wfile.write(content if self.command == "GET" else b"")

    do_HEAD = do_GET


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.refusals, server.agents, server.hash = {}, set(), hashlib.sha256
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(hf_api.api, "endpoint", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "status", "remedy"),
    [
        ("model", 401, "hf auth login"),
        ("model", 404, "check the name"),
        ("model", 429, "try again later"),
        ("pytorch_model.bin", 403, "ask for access"),
    ],
)
def test_each_refusal_has_its_remedy(hub, name, status, remedy):
    hub.refusals[name] = status
    with pytest.raises(ModelUnavailable, match=f"answered {status}.*{remedy}"):
        find_transformer("owner/model", ["wavlm"])


def test_a_timeout_that_means_never_does_not_stop_a_download(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**10)
    assert (hub_folder("owner/model", ["pytorch_model.bin"]) / "pytorch_model.bin").read_bytes() == b"w"


def test_a_mirror_may_name_its_blobs_otherwise(hub):
    hub.hash = hashlib.md5
    assert find_transformer("owner/model", ["wavlm"]).weights.read_bytes() == b"w"


def test_a_file_that_the_user_linked_into_the_cache_is_kept(hub, tmp_path):
    link = hub_folder("owner/model", ["pytorch_model.bin"]) / "pytorch_model.bin"
    (own := tmp_path / "own.bin").write_bytes(b"mine")
    link.unlink()
    link.symlink_to(own)
    hub_folder("owner/model", ["pytorch_model.bin"])
    assert own.read_bytes() == b"mine"


def test_a_damaged_file_in_the_store_that_models_share_is_fetched_again(hub, tmp_path):
    link = hub_folder("owner/model", ["pytorch_model.bin"]) / "pytorch_model.bin"
    blob = link.resolve()
    shared = blob.rename(tmp_path / ("e" * 64))
    blob.symlink_to(shared)
    hub_folder("owner/model", ["pytorch_model.bin"])
    assert link.resolve() == shared
    shared.write_bytes(b"x")
    hub_folder("owner/model", ["pytorch_model.bin"])
    assert link.read_bytes() == b"w"


def test_telemetry_is_off_even_if_the_client_was_imported_first(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
    hub_folder("owner/model", ["config.json"])
    assert hub.agents and not any("torch" in agent for agent in hub.agents)


@pytest.mark.parametrize(
    ("size", "name"), [("large", "large-v3"), ("large-v1", "large"), ("turbo", "large-v3-turbo")]
)
def test_whisper_sizes_mean_what_they_do_in_openai_whisper(hub, size, name):
    with pytest.raises(ModelUnavailable, match=f"^openai/whisper-{name} has no"):
        Whisper(size)


@pytest.mark.parametrize("change", [{"tie_word_embeddings": False}, {"activation_function": "relu"}])
def test_a_whisper_of_another_design_is_refused(tmp_path, change):
    (tmp_path / "model.safetensors").touch()
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "whisper", "vocab_size": 51865} | change))
    with pytest.raises(ModelUnavailable, match="OpenAI's design"):
        Whisper(str(tmp_path))
