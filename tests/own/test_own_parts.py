"""The user's own feature, recogniser and anonymiser."""

import json
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
import soundfile
import torch

import vbe
from tests.made import cli, voices
from vbe.features.own import OwnFeature
from vbe.jobs import queue
from vbe.models.revision import revision_of
from vbe.sample import SPEECH
from vbe.store.runs import HOST, Visitor
from vbe.tracks.evidence import Transcripts, Vectors

pytestmark = pytest.mark.usefixtures("home")

SOURCE = """
import numpy as np

def spectrum(wave):
    frames = wave[: len(wave) // 512 * 512].reshape(-1, 512)
    return np.log(np.abs(np.fft.rfft(frames)).mean(axis=0))[:{bands}]
"""


@pytest.fixture
def speech(tmp_path):
    return voices(tmp_path / "speech")


def evaluate(speech, feature, **settings):
    return vbe.evaluate_privacy(speech, settings=vbe.Settings(features=feature, utility="none", **settings))


def vectors_of(run, name):
    return vbe.get_evidence(run.id).get(Vectors, name, "anonymised").embedding


def test_a_function_gives_the_same_run_in_python_and_from_a_file_and_an_edit_counts(speech, tmp_path):
    file = tmp_path / "mine.py"
    file.write_text(SOURCE.format(bands=99))
    exec(SOURCE.format(bands=99), names := {})
    direct = evaluate(speech, names["spectrum"])
    assert direct.metric("spectrum", "lazy-informed", "identification_rate").value > 0.8
    command = "privacy", speech, "--utility", "none", "--json", "--features"
    for spec in (f"{file}:spectrum", "mine:spectrum"):
        typed = json.loads(cli(*command, spec, cwd=tmp_path).stdout)
        assert vbe.get_run(typed["id"]).metrics == direct.metrics
        assert str(tmp_path) not in json.dumps(typed)

    before = evaluate(speech, f"{file}:spectrum")
    file.write_text(SOURCE.format(bands=10))  # of the same size, and within the same second
    after = evaluate(speech, f"{file}:spectrum")
    assert vectors_of(after, "spectrum").shape == (16, 10)
    assert not vbe.compare_runs([before.id, after.id]).differences[after.id]


def test_a_file_that_the_function_reads_is_never_stale(speech, tmp_path):
    def scaled(wave):
        return np.load(tmp_path / "weights.npy") * wave.std()

    for weights in ([1.0, 2.0], [1.0, 2.0, 3.0]):
        np.save(tmp_path / "weights.npy", weights)
        assert vectors_of(evaluate(speech, scaled), "scaled").shape[1] == len(weights)


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.filters, self.dropout = torch.nn.Conv1d(1, 8, 64, 32), torch.nn.Dropout()

    def forward(self, waves):
        return self.dropout(self.filters(waves[:, None]).abs().mean(dim=2))


def test_a_torch_module_and_its_onnx_file_agree_and_it_stays_in_training_mode(speech, tmp_path):
    net = Net()
    first = evaluate(speech, net)
    assert net.training
    weights = [onnx.numpy_helper.from_array(p.detach().numpy(), n) for n, p in net.filters.named_parameters()]
    graph = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["" : 17]> net (float[1, n] wave) => (float[1, 8] vector) {
            axis = Constant <value_ints = [1]> ()
            channel = Unsqueeze(wave, axis)
            filtered = Conv <strides = [32]> (channel, weight, bias)
            size = Abs(filtered)
            vector = ReduceMean <axes = [2], keepdims = 0> (size)
        }"""
    )
    graph.graph.initializer.extend(weights)
    onnx.save(
        graph, tmp_path / "net.onnx", save_as_external_data=True, location="net.data", size_threshold=100
    )
    exported = evaluate(speech, tmp_path / "net.onnx")
    np.testing.assert_allclose(vectors_of(exported, "net"), vectors_of(first, "Net"), rtol=1e-3)

    net.filters.bias.data += 1
    assert evaluate(speech, net).provenance["models"] != first.provenance["models"]
    (tmp_path / "net.data").write_bytes((tmp_path / "net.data").read_bytes()[::-1][1:] + b"\0")
    assert (
        OwnFeature(str(tmp_path / "net.onnx")).card.revision
        != exported.provenance["models"]["net"]["revision"]
    )


def test_the_revision_follows_constants_and_helpers():
    def scaled_by(factor):
        return lambda wave: factor * wave

    def through(helper):
        return lambda wave: helper(wave)

    assert revision_of(scaled_by(2)) == revision_of(scaled_by(2)) != revision_of(scaled_by(3))
    for one, other in ((Path("a.pt"), Path("b.pt")), ({1}, {2}), (slice(1), slice(2))):
        assert revision_of(scaled_by(one)) != revision_of(scaled_by(other))
    assert revision_of(through(scaled_by(np.ones(3)))) != revision_of(through(scaled_by(np.zeros(3))))


@pytest.mark.parametrize(
    ("feature", "cause"),
    [
        (lambda wave: wave[:80].reshape(8, 10), r"one vector.*\(8, 10\)"),
        (lambda wave: wave[::100], "pool over time"),
        (lambda wave: None, "one vector"),
        (lambda wave: [1, np.nan], "not finite"),
        (lambda wave: 1 / 0, r"synthetic01_01 \(test_own_parts.py, line \d+\): ZeroDivisionError"),
        ("nowhere.py:embed", "no file nowhere.py"),
        ("no_such_module:embed", "ModuleNotFoundError"),
        ("json:embed", "no function"),
    ],
)
def test_a_fault_is_named(speech, feature, cause):
    with pytest.raises(vbe.InputError, match=cause):
        evaluate(speech, feature)


def test_the_users_rows_never_pass_for_ours(speech):
    def dvector(wave):
        return [wave.std(), wave.max()]

    assert {m.feature for m in evaluate(speech, dvector).metrics} == {"dvector-own"}


def test_a_recogniser_and_its_ready_made_transcripts_give_the_same_wer(speech, tmp_path):
    def terse(wave):
        return "the"

    def wer(**settings):
        run = vbe.evaluate_privacy(
            speech, settings=vbe.Settings(features="formants", utility="wer", **settings)
        )
        [row] = [m for m in run.metrics if m.metric == "wer"]
        return run, row

    run, row = wer(asr=terse)
    heard = vbe.get_evidence(run.id).get(Transcripts, "anonymised")
    assert row.feature == "terse"
    assert row.value == 1 - sum("the" in text.split() for text in heard.reference) / heard.words.sum()
    assert b"transcripts by terse" in vbe.export_run(run.id, "html")[1]

    (tmp_path / "text").write_text("".join(f"{name} the\n" for name in heard.utterance))
    (tmp_path / "t.csv").write_text(
        "File;Transcript\n" + "".join(f"x/{n}.wav;The.\n" for n in heard.utterance)
    )
    assert (
        wer(transcripts=tmp_path / "text")[1].value
        == wer(transcripts=tmp_path / "t.csv")[1].value
        == row.value
    )
    assert wer(transcripts=f"anonymised={SPEECH / 'text'}")[1].value == 0
    (tmp_path / "text").write_text("".join(f"{name} the\n" for name in heard.utterance[1:]))
    with pytest.raises(vbe.InputError, match="no transcript for 1 utterances, such as synthetic01_01"):
        wer(transcripts=tmp_path / "text")


def test_an_anonymiser_writes_a_corpus_that_pairs(speech, tmp_path):
    (tmp_path / "mine.py").write_text("def backwards(wave):\n    return wave[::-1] / 2\n")
    assert cli("baseline", tmp_path / "mine.py:backwards", speech, tmp_path / "typed").returncode == 0
    written = vbe.write_baseline(lambda wave: wave[::-1] / 2, speech, tmp_path / "direct").utterances
    assert len(written) == 16
    assert written[0].path.read_bytes() == next((tmp_path / "typed").rglob(written[0].path.name)).read_bytes()
    source = soundfile.read(speech / "synthetic01/synthetic01_01.opus")[0]
    np.testing.assert_allclose(soundfile.read(written[0].path)[0], source[::-1] / 2, atol=1e-4)
    vbe.write_baseline(lambda wave, times: wave.repeat(times), speech, tmp_path / "48k", times=3)
    settings = vbe.Settings(features="formants", utility="none")
    assert (
        "sample rate"
        in vbe.evaluate_privacy(tmp_path / "48k", original=speech, settings=settings).warnings[0]
    )
    with pytest.raises(vbe.InputError, match="one mono wave"):
        vbe.write_baseline(lambda wave: np.c_[wave, wave], speech, tmp_path / "stereo")


def test_own_parts_are_frozen_into_a_benchmark_and_an_edit_is_noticed(speech, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(SOURCE.format(bands=99))
    monkeypatch.chdir(tmp_path)
    settings = vbe.Settings(features="mine.py:spectrum", utility="wer", whisper="tiny")
    with zipfile.ZipFile(
        vbe.freeze_privacy("own", voices(tmp_path / "few", 3, 2), settings=settings).pack
    ) as pack:
        pack.extractall(tmp_path / "pack")
    monkeypatch.chdir(speech)
    assert vbe.enter_benchmark("own", tmp_path / "pack").refusal is None
    (tmp_path / "mine.py").write_text(SOURCE.format(bands=10))
    assert "spectrum has changed" in vbe.enter_benchmark("own", tmp_path / "pack").refusal
    with pytest.raises(vbe.InputError, match="put it in a file"):
        vbe.freeze_privacy("passing", speech, settings=vbe.Settings(features=lambda wave: wave[:9]))


@pytest.mark.parametrize("visitor", [Visitor("ann"), Visitor("ann", host=True)])
@pytest.mark.parametrize("setting", [{"features": "os:getcwd"}, {"features": "a.onnx"}, {"asr": "a.py:f"}])
def test_no_one_names_code_to_a_public_app(visitor, setting, speech):
    request = {"name": "x", "uploads": {"anonymised": [speech / "text"]}, "settings": vbe.Settings(**setting)}
    with pytest.raises(vbe.NotAllowed, match="nobody's code"):
        queue.submit("privacy", visitor, **request)
    assert queue.submit("privacy", HOST, **request)
