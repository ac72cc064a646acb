"""What is kept so that a run can be heard, and who may hear it."""

import io
import shutil
import tempfile
import zipfile

import numpy as np
import pytest
import soundfile

import vbe
from tests.made import voices
from vbe.corpus.records import VerifierScores
from vbe.corpus.speech import Corpus, Utterance
from vbe.errors import NotAllowed
from vbe.metrics.ranks import Ranks
from vbe.report.exports import FORMATS
from vbe.store.listening import get_excerpts, get_wave
from vbe.store.runs import ANYONE, HOST, Filing, Visitor
from vbe.tracks.evidence import Evidence, Threshold, Transcripts
from vbe.tracks.excerpts import excerpts

CHEAP = vbe.Settings(features="f0", utility=[])


@pytest.fixture
def speech(home, tmp_path, monkeypatch):
    """In a folder that lasts: the temporary one lies elsewhere."""
    monkeypatch.setattr(tempfile, "tempdir", tempfile.mkdtemp(dir=tmp_path))
    return voices(tmp_path / "secret-place", 3, 4)


def first_file(run, speech):
    name = get_excerpts(run.id, HOST)[0].versions["anonymised"].utterance.id
    return next(speech.rglob(f"{name}.opus"))


def test_audio_is_played_only_as_it_was_scored(speech, home, tmp_path):
    run = vbe.evaluate_privacy(speech, settings=CHEAP)
    file = first_file(run, speech)
    assert np.array_equal(get_wave(run.id, 0, "anonymised", HOST), soundfile.read(file, dtype="float32")[0])
    assert [kept.name for kept in home.glob("listening/*/*")] == ["excerpts.json"]

    moved = file.rename(tmp_path / "moved.opus")
    for content, said in (
        (None, "moved or deleted"),
        (b"no audio", "can no longer be read"),
        (next(speech.rglob("*.opus")).read_bytes(), "has changed since the run"),
    ):
        if content:
            file.write_bytes(content)
        with pytest.raises(vbe.InputError, match=said):
            get_wave(run.id, 0, "anonymised", HOST)
    moved.replace(file)
    assert get_wave(run.id, 0, "anonymised", HOST).any()
    for excerpt, version in ((99, "anonymised"), (-1, "anonymised"), (0, "../original")):
        with pytest.raises(vbe.InputError, match="no such excerpt"):
            get_wave(run.id, excerpt, version, HOST)


def test_an_archive_is_heard_from_copies_that_go_with_their_run(speech, home, tmp_path):
    archive = shutil.make_archive(tmp_path / "speech", "zip", speech)
    run, other = (vbe.evaluate_privacy(archive, settings=CHEAP) for _ in range(2))
    given = soundfile.read(first_file(run, speech))[0]
    assert get_wave(run.id, 0, "anonymised", HOST) == pytest.approx(given, abs=2**-14)
    assert (home / "listening").stat().st_mode & 0o077 == 0
    vbe.delete_run(run.id)
    assert len(list(home.glob("listening/*"))) == 1
    assert get_wave(other.id, 0, "anonymised", HOST).any()


def test_where_audio_lies_is_for_the_owner_alone(speech, home, tmp_path, monkeypatch):
    (tmp_path / "snapshots").mkdir()
    monkeypatch.setenv("VBE_SNAPSHOTS", str(tmp_path / "snapshots"))
    run = vbe.evaluate_privacy(speech, name="mine", settings=CHEAP, filing=Filing(public=True))
    assert b"secret-place" in next(home.glob("listening/*/excerpts.json")).read_bytes()
    shared = [vbe.export_run(run.id, name)[1] for name in FORMATS if name != "figures"]
    stored = [*home.glob("vbe.sqlite*"), *(tmp_path / "snapshots").rglob("*.*")]
    assert any(file.suffix == ".zip" for file in stored)
    for content in (*shared, *(file.read_bytes() for file in stored)):
        assert b"secret-place" not in content
        if content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                assert not any(b"secret-place" in archive.read(name) for name in archive.namelist())
    for visitor in (ANYONE, Visitor("ann"), Visitor("moderator", host=True)):
        with pytest.raises(NotAllowed):
            get_wave(run.id, 0, "anonymised", visitor)

    vbe.evaluate_privacy(speech, settings=CHEAP, filing=Filing(owner="ann"))
    vbe.evaluate_privacy(speech, settings=CHEAP, store=False)
    assert len(list(home.glob("listening/*"))) == 1


def test_a_run_is_stored_even_if_its_excerpts_cannot_be(speech, home, caplog):
    (home / "listening").touch()
    assert vbe.evaluate_privacy(speech, settings=CHEAP).id == 1
    assert "nothing to listen to" in caplog.text


NAMES, SPEAKERS = np.array(["a1", "a2", "b1", "b2", "c1", "c2"]), np.repeat(["a", "b", "c"], 2)


def picked(evidence, version, tmp_path, metrics=()):
    spoken = tuple(Utterance(name, name[0], tmp_path / name) for name in NAMES.tolist())
    found = excerpts(evidence, metrics, {version: Corpus(tmp_path, "", spoken)})
    return [(one.reason, one.versions[version].utterance.id) for one in found]


def test_the_most_exposed_are_picked_only_if_there_is_a_leak(tmp_path):
    evidence, attacker = Evidence(), ("f0", "ignorant", "all")
    evidence.add(Ranks(NAMES, SPEAKERS, np.array([1, 0, 0, 0, 2, 1]), np.ones(6, int), 3), *attacker)

    def at(p):
        rows = [vbe.Metric(*attacker, name, p, None, None) for name in ("mean_disclosure", "strongest_p")]
        return picked(evidence, "anonymised", tmp_path, rows)

    assert at(0.01) == [("Most exposed", "b1"), ("Most exposed", "a2")]
    assert {reason for reason, _ in at(0.3)} == {"Examples"}


def test_the_restored_and_the_worst_transcribed_are_picked(tmp_path):
    evidence = Evidence()
    before, after = np.array([[0.4, 0.1, 0.6, 0.1, 0.1, 0.5], [0.5, 0.9, 0.9, 0.4, 0.2, 0.9]])
    evidence.add(VerifierScores(NAMES, SPEAKERS, before, after, after), "dvector")
    evidence.add(Threshold(0.5, "given"), "dvector")
    errors, words = np.array([[0, 0, 0, 3, 2, 0], [5, 5, 5, 30, 4, 5]])
    evidence.add(Transcripts(NAMES, SPEAKERS, NAMES, NAMES, NAMES, errors, words), "purified")
    assert picked(evidence, "purified", tmp_path) == [
        ("Restored", "a2"),
        ("Restored", "a1"),
        ("Worst transcribed", "c1"),
        ("Worst transcribed", "b2"),
    ]
