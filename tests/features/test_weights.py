import hashlib
import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants, hf_api

from vbe.errors import ModelUnavailable
from vbe.models import weights
from vbe.models.weights import Weights, file_hash, hub_folder

REPO, FILES = "openai/whisper-tiny", ("config.json", "generation_*.json")


@pytest.fixture(autouse=True)
def empty_hub_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))


@pytest.fixture
def downloaded():
    try:
        return hub_folder(REPO, FILES)
    except ModelUnavailable as error:
        pytest.skip(f"needs the hub: {error}")


def use_hub_at(monkeypatch, port):
    monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{port}")
    monkeypatch.setattr(hf_api.api, "endpoint", f"http://127.0.0.1:{port}")


def test_a_refusal_says_which_why_and_how(monkeypatch):
    class Refuse(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(403)

    with ThreadingHTTPServer(("127.0.0.1", 0), Refuse) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        use_hub_at(monkeypatch, server.server_port)
        with pytest.raises(ModelUnavailable, match=r"owner/model .*403.* copy model\.bin .* into a folder"):
            hub_folder("owner/model", ["model.bin"])


def test_a_hub_that_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setattr(weights, "PATIENCE_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        use_hub_at(monkeypatch, mute.getsockname()[1])
        began = time.monotonic()
        with pytest.raises(ModelUnavailable, match="cannot be reached"):
            hub_folder("owner/model", ["model.bin"])
    assert time.monotonic() - began < 3


def test_a_cached_model_needs_no_network(downloaded, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert hub_folder(REPO, FILES) == downloaded
    assert Weights(REPO, "", FILES).present()
    assert not Weights(REPO, "", ("model.safetensors",)).present()
    with pytest.raises(ModelUnavailable, match="HF_HUB_OFFLINE"):
        hub_folder(REPO, ["model.safetensors"])


def test_a_damaged_download_is_fetched_again(downloaded):
    config = downloaded / "config.json"
    config.resolve().chmod(0o644)
    config.write_bytes(b" " * config.stat().st_size)
    assert json.loads((hub_folder(REPO, FILES) / "config.json").read_text())["model_type"] == "whisper"


def test_a_folder_must_hold_the_plain_names(tmp_path):
    (tmp_path / "config.json").touch()
    assert hub_folder(str(tmp_path), ["config.json", "*.bin"]) == tmp_path
    with pytest.raises(ModelUnavailable, match=r"has no model\.bin"):
        hub_folder(str(tmp_path), ["model.bin"])
    with pytest.raises(ModelUnavailable, match="neither a folder nor a hub id"):
        hub_folder(str(tmp_path / "typo"), ["model.bin"])


def test_a_big_file_is_hashed_again_only_when_it_changes(tmp_path, monkeypatch):
    reads, sha256 = [], weights.sha256
    monkeypatch.setattr(weights, "sha256", lambda path: reads.append(path) or sha256(path))
    for letter in (b"a", b"b"):
        (path := tmp_path / "big").write_bytes(content := letter * 5_000_000)
        assert file_hash(path) == file_hash(path) == hashlib.sha256(content).hexdigest()
    assert len(reads) == 2
