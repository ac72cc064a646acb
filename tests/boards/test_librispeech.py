import hashlib
import zipfile

import httpx
import numpy as np
import pytest
import soundfile

import vbe
from tests.made import mirror, serving
from vbe.boards import download, librispeech

SMALL = vbe.Settings(features="dvector", utility="wer", whisper="tiny")


@pytest.fixture
def served(data, home, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "PAUSES", (0, 0))
    with serving(mirror(data, tmp_path / "mirror", 3, 8)) as url:
        yield url


def test_the_standard_benchmark_from_a_mirror(served, tmp_path, monkeypatch):
    with pytest.raises(vbe.VbeError, match="hash differs"):
        vbe.freeze_librispeech(url=served, settings=SMALL)
    for name, part in (("SHA256", "test"), ("TRAINING_SHA256", "dev")):
        content = (tmp_path / f"mirror/{part}-clean.tar.gz").read_bytes()
        monkeypatch.setattr(librispeech, name, hashlib.sha256(content).hexdigest())
    monkeypatch.setattr(librispeech, "UTTERANCES_A_SPEAKER", 6)
    benchmark = vbe.freeze_librispeech(url=f"{served}/test-clean.tar.gz", settings=SMALL)
    assert benchmark.description.startswith("3 speakers, 18 utterances")
    assert "for training, 4 speakers, 24 utterances" in benchmark.description
    with zipfile.ZipFile(benchmark.pack) as archive:
        assert archive.read("speech/spk2gender") == b"121 f\n"
        name = next(name for name in archive.namelist() if name.endswith(".flac"))
        frozen = soundfile.read(archive.extract(name, tmp_path))[0]
    source = next((tmp_path / "mirror").rglob(name.rpartition("/")[2]))
    assert np.array_equal(frozen, soundfile.read(source)[0])
    with pytest.raises(vbe.InputError, match="never changes"):
        vbe.freeze_librispeech(url=served, settings=SMALL)


def test_only_a_training_part_that_the_mirror_lacks_is_left_out(served, tmp_path, monkeypatch):
    real, asked = httpx.stream, []

    def failing_for_training(method, url, **options):
        asked.append(url)
        if "dev-clean" in url or len(asked) == 1:
            raise ConnectionResetError("reset")
        return real(method, url, **options)

    with monkeypatch.context() as outage:
        outage.setattr(httpx, "stream", failing_for_training)
        with pytest.raises(vbe.VbeError, match=r"dev-clean.tar.gz could not be downloaded \(reset\)"):
            vbe.freeze_librispeech(url=served, checked=False, settings=SMALL)
    (tmp_path / "mirror/dev-clean.tar.gz").unlink()
    described = vbe.freeze_librispeech(url=served, checked=False, settings=SMALL).description
    assert ("training" in described, "unchecked mirror" in described) == (False, True)


def test_a_mirror_is_a_web_address(cold_home, tmp_path):
    with pytest.raises(vbe.InputError, match="http://"):
        vbe.freeze_librispeech(url=tmp_path.as_uri())
