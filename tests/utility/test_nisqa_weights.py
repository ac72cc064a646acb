import shutil
import socket
import threading
import time
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from vbe.errors import ModelUnavailable
from vbe.utility.nisqa import Nisqa
from vbe.utility.nisqa import weights as nisqa_weights
from vbe.utility.nisqa.weights import find_weights


@pytest.fixture
def published(data):
    return data / "nisqa" / "nisqa.tar"


@pytest.fixture(autouse=True)
def served(tmp_path, cold_home, monkeypatch):
    """The file that a local server offers for download, on a machine that has no weights yet."""
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("VBE_NISQA", raising=False)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        monkeypatch.setattr(nisqa_weights, "URL", f"http://127.0.0.1:{server.server_port}/served.tar")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield tmp_path / "served.tar"
        server.shutdown()


def test_the_weights_are_downloaded_once(served, published, cold_home):
    shutil.copyfile(published, served)
    assert not Nisqa.weights.present()
    assert find_weights(None).read_bytes() == published.read_bytes()
    served.unlink()
    assert Nisqa.weights.present() and find_weights(None) == cold_home / "models" / "nisqa.tar"


def test_a_damaged_download_is_not_kept(served, published, cold_home):
    served.write_bytes(published.read_bytes()[:-1])
    with pytest.raises(ModelUnavailable, match=r"arrives damaged.*--nisqa"):
        Nisqa()
    assert not list((cold_home / "models").iterdir())


def test_a_damaged_copy_is_downloaded_again(served, published):
    shutil.copyfile(published, served)
    find_weights(None).write_bytes(b"damaged")
    assert not Nisqa.weights.present()
    assert find_weights(None).read_bytes() == published.read_bytes()


def test_a_refusal_is_named():
    with pytest.raises(ModelUnavailable, match="404"):
        Nisqa()


def test_a_server_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr("vbe.models.weights.PATIENCE_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        monkeypatch.setattr(nisqa_weights, "URL", f"http://127.0.0.1:{mute.getsockname()[1]}/nisqa.tar")
        began = time.monotonic()
        with pytest.raises(ModelUnavailable, match="could not be downloaded"):
            Nisqa()
    assert time.monotonic() - began < 3


def test_the_copy_of_torchmetrics_is_used_only_if_sound(published, tmp_path):
    theirs = tmp_path / ".torchmetrics" / "NISQA" / "nisqa.tar"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("<html>Not found</html>")
    with pytest.raises(ModelUnavailable):
        find_weights(None)
    shutil.copyfile(published, theirs)
    assert find_weights(None) == theirs


def test_a_named_file_comes_first_and_is_never_substituted(served, published, tmp_path, monkeypatch):
    shutil.copyfile(published, served)
    monkeypatch.setenv("VBE_NISQA", str(published))
    assert find_weights(None) == published and find_weights(str(served)) == served
    assert Nisqa().card == Nisqa(str(served)).card
    monkeypatch.setenv("VBE_NISQA", str(tmp_path / "absent.tar"))
    assert not Nisqa.weights.present()
    with pytest.raises(ModelUnavailable, match=r"absent\.tar is not a file"):
        Nisqa()
