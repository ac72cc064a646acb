"""How transcripts become WER. Whisper's own tests are in tests/utility."""

from pathlib import Path

import numpy as np
import pytest

import vbe
from tests.made import voices
from vbe.corpus.speech import Utterance
from vbe.progress import SILENT
from vbe.report.analysis import worst_utterances
from vbe.tracks import utility
from vbe.tracks.evidence import Quality, Transcripts
from vbe.tracks.outcome import Key, Outcome


def scored(monkeypatch, said, heard):
    """An outcome in which Whisper heard these words, by version."""
    speech = [Utterance(f"u{at}", f"s{at}", Path(), text=text) for at, text in enumerate(said)]
    outcome = Outcome("privacy", "audio", vbe.Settings(utility="wer", whisper="tiny"), SILENT)
    monkeypatch.setattr(
        utility, "run_model", lambda *_: {v: list(map(np.array, t)) for v, t in heard.items()}
    )
    versions = dict.fromkeys(heard, speech)
    utility.score_utility(outcome, utility.load_utility(outcome, versions), versions)
    return outcome


@pytest.mark.parametrize(
    ("said", "heard", "wer"),
    [
        ("FORTY TWO COLOURS", "42 colors.", 0),
        ("one small step", "", 1),
        ("", "thank you", None),
        ("", "", None),
        ("the cat sat down", "the hat sat down there", 0.5),
    ],
)
def test_word_error_rate(monkeypatch, said, heard, wer):
    outcome = scored(monkeypatch, [said], {"anonymised": [heard]})
    assert outcome.figures[Key("whisper", "anonymised", "all", "wer")].value == wer


def test_without_transcripts_the_clean_audio_is_the_reference(monkeypatch):
    outcome = scored(monkeypatch, [None], {"clean": ["the cat sat down"], "purified": ["the hat sat down"]})
    assert {k.scenario: e.value for k, e in outcome.figures.items() if k.metric == "wer"} == {
        "purified": 0.25
    }
    assert "no transcripts" in outcome.warnings[0]
    [worst] = worst_utterances(outcome.evidence.get(Transcripts, "purified"))
    assert worst.differences == [("the", "the"), ("cat", "hat"), ("sat down", "sat down")]


def test_a_seeded_subset_is_scored_after_the_privacy_figures_are_shown(data, home, tmp_path):
    events = []

    class Listener(vbe.Progress):
        def preview(self, metrics):
            events.append({m.metric for m in metrics})

    speech = voices(tmp_path / "speech")
    nisqa = str(data / "nisqa/nisqa.tar")
    settings = vbe.Settings(features="f0", whisper="tiny", nisqa=nisqa, utility_subset=5)
    run = vbe.evaluate_privacy(speech, original=speech, settings=settings, progress=Listener())
    assert "mean_disclosure" in events[0]
    assert "wer" not in events[0]
    assert run.provenance["utility"] == {
        "mos": {"scored": 5, "of": 16},
        "wer": {"scored": 5, "of": 16, "transcribed": True},
    }
    evidence = vbe.get_evidence(run.id)
    assert list(evidence.get(Transcripts, "anonymised").utterance) == list(
        evidence.get(Quality, "original").utterance
    )
    assert run.metric("whisper", "original", "wer").value < 0.3
    assert 1 < run.metric("nisqa", "anonymised", "mos").value <= 5
