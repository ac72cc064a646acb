"""The attackers that learn, on real speech."""

import shutil

import numpy as np
import pytest
import soundfile
import soxr

import vbe
from tests.attackers.conftest import write_speech
from tests.made import voices
from vbe.baselines.anonymisers.mcadams import anonymise
from vbe.features.registry import load_feature
from vbe.sample import SPEECH
from vbe.tracks.evidence import Vectors

CUES = vbe.Settings(features="formants,excitation,encoder", utility="none")
pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture(scope="module")
def speech(data, tmp_path_factory):
    """McAdams speech by 16 speakers to attack and by 10 to train on, and the latter unprocessed."""
    parts = ((slice(16), 12, anonymise), (slice(16, 26), 6, anonymise), (slice(16, 26), 6))
    return [write_speech(data / "train", tmp_path_factory.mktemp("speech"), *part).root for part in parts]


def rate(run, feature, scenario):
    return run.metric(feature, scenario, "identification_rate").value


def test_learning_finds_speakers_that_mcadams_hides_from_the_lazy_attacker(speech):
    run = vbe.evaluate_privacy(speech[0], train=speech[1], settings=CUES)
    for feature in ("formants", "encoder", "fusion"):
        lazy = rate(run, feature, "lazy-informed")
        assert min(rate(run, feature, one) for one in ("reference-informed", "semi-informed")) > lazy + 0.1
    assert rate(run, "fusion", "semi-informed") > 0.7
    assert "The strongest attacker (fusion," in run.headline
    assert "across recordings" in run.headline
    assert vbe.recompute_run(run.id) == run.metrics


def test_training_on_unprocessed_speech_is_not_semi_informed(speech):
    run = vbe.evaluate_privacy(speech[0], train=speech[2], settings=CUES)
    assert "semi-informed" not in {m.scenario for m in run.metrics}
    assert any("unlike the evaluated speech" in warning for warning in run.warnings)
    assert "semi-informed attackers" not in vbe.export_run(run.id, "html")[1].decode()


def test_shuffled_labels_stay_at_chance(speech, tmp_path):
    files = sorted(speech[0].rglob("*.wav"))
    for at, place in enumerate(np.random.default_rng(0).permutation(len(files))):
        (tmp_path / f"mixed/spk{at % 16}").mkdir(parents=True, exist_ok=True)
        shutil.copy(files[place], tmp_path / f"mixed/spk{at % 16}/u{at}.wav")
    run = vbe.evaluate_privacy(tmp_path / "mixed", train=speech[1], settings=CUES)
    assert run.headline.startswith("There is no evidence of a leak")
    assert min(m.value for m in run.metrics if m.metric == "eer") > 0.42


def test_rhythm_follows_the_timing_and_not_the_microphone_or_the_level(data):
    waves = [soundfile.read(file, dtype="float32")[0] for file in sorted(data.glob("eval/*/*/*.flac"))[::240]]

    def brighter(wave):
        return wave - np.float32(0.3) * np.roll(wave, 1)

    rhythm = load_feature("rhythm", "cpu")
    plain, quiet, coloured, faster = (
        np.array(rhythm.extract([change(wave) for wave in waves]))
        for change in (np.copy, lambda wave: wave / 8, brighter, lambda wave: soxr.resample(wave, 13, 10))
    )
    np.testing.assert_allclose(quiet, plain, atol=1e-3)
    assert (2 * np.linalg.norm(coloured - plain, axis=1) < np.linalg.norm(faster - plain, axis=1)).all()


@pytest.mark.parametrize("name", ["rhythm", "accent"])
def test_any_wave_gives_a_finite_vector_of_one_length(name):
    random = np.random.default_rng(0)
    waves = [
        random.normal(size=4000),
        np.ones(16_001),
        np.sin(np.arange(330_000) / 9),
        np.r_[np.zeros(60_000), random.normal(size=1700)],
    ]
    assert np.isfinite(
        np.stack(load_feature(name, "cpu").extract([wave.astype("f4") for wave in waves]))
    ).all()


def test_the_words_are_reported_apart_from_the_voice(tmp_path):
    speech = voices(tmp_path / "speech", 8, 6)
    names = [line.split()[0] for line in (SPEECH / "text").read_text().splitlines()]
    (tmp_path / "said").write_text(
        "".join(f"{name} my book is about {'abcdefghijkl'[int(name[9:11]) - 1] * 5}\n" for name in names)
    )

    def noise(wave):
        return np.random.default_rng(len(wave)).normal(size=8)

    settings = vbe.Settings(features=[noise, "words"], utility="wer", transcripts=tmp_path / "said")
    run = vbe.evaluate_privacy(speech, settings=settings)
    assert rate(run, "words", "reference-informed") == 1
    assert run.headline.startswith("There is no evidence of a leak")
    assert "Apart from the voice, the words identify 100%" in run.headline
    assert vbe.recompute_run(run.id) == run.metrics
    assert "Disclosure by the words" in vbe.export_run(run.id, "latex")[1].decode()


def test_the_words_can_be_asked_for_alone(tmp_path):
    settings = vbe.Settings(features="words", utility="none", whisper="tiny")
    run = vbe.evaluate_privacy(voices(tmp_path / "speech", 2, 2), settings=settings)
    assert "from the words" in run.headline
    assert "whisper" in run.provenance["models"]
    assert vbe.get_evidence(run.id).get(Vectors, "words", "anonymised").embedding.any(axis=1).all()
