import math
import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import soxr
import torch
import transformers
from typer.testing import CliRunner

import vbe
from tests.made import voices
from vbe.baselines.purifiers.bridge import diffusion, purify
from vbe.baselines.purifiers.bridge.encodec import LEVEL
from vbe.baselines.purifiers.bridge.guidance import PhoneTiming
from vbe.baselines.purifiers.bridge.latents import Spectrogram
from vbe.baselines.purifiers.bridge.saved import BRIDGES, SHIPPED, check_speakers
from vbe.baselines.purifiers.bridge.training.alignment import Unaligned, align
from vbe.baselines.registry import load_baseline
from vbe.cli import app
from vbe.features.dvector import DVector
from vbe.models.training import trainer
from vbe.sample import SPEECH

BRIEF = vbe.PurifierRecipe(epochs=2, batch=2)
DVECTOR = vbe.Settings(features="dvector", utility="none")
TINY = "openai/whisper-tiny"


def read(path):
    return soundfile.read(path, dtype="float32")[0]


def rng():
    return np.random.default_rng(0)


def snr(clean, other):
    return 10 * np.log10(np.square(clean).sum() / np.square(other - clean).sum())


def whistled(wave):
    """A protection that the shipped weights never met, with a stretch cut out as real ones have."""
    cut = np.r_[wave[:16000], wave[20321:]]
    return cut + 0.5 * cut.std() * np.sin(np.arange(len(cut)) * 2 * np.pi * 3000 / 16000)


@pytest.fixture(scope="module")
def speech():
    return read(SPEECH / "synthetic09/synthetic09_01.opus")


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    vbe.write_baseline(whistled, voices(folder / "clean", 4, 1), folder / "protected")
    return folder / "clean", folder / "protected"


@pytest.fixture(scope="module")
def adapted(pairs, tmp_path_factory):
    out = tmp_path_factory.mktemp("adapted") / "mine"
    arguments = ["--clean", pairs[0], "--protected", pairs[1], "--out", out, "--epochs", 6, "--batch", 2]
    done = CliRunner().invoke(app, ["purifier", "train", *map(str, arguments)])
    assert done.exit_code == 0, done.exception
    return out


@pytest.fixture(scope="module")
def encodec(tmp_path_factory):
    """EnCodec's architecture, narrow and with random weights."""
    torch.manual_seed(0)
    config = transformers.EncodecConfig(num_filters=2, hidden_size=16, codebook_dim=16, num_lstm_layers=1)
    transformers.EncodecModel(config).save_pretrained(folder := tmp_path_factory.mktemp("encodec"))
    return folder


def test_the_forward_process_and_its_target_are_the_papers():
    z, d, e = torch.randn(3, 1, 5, 4, dtype=torch.float64)
    for step in (0.3, 1.0):
        a, last = (math.cos(t * math.atan(diffusion.LAST_NOISE)) ** 2 for t in (step, 1))
        c_in = last * (1 - a) / (math.sqrt(a) * (1 - last))
        c_target = last * math.sqrt(1 - a) / ((1 - last) * math.sqrt(a))
        x = math.sqrt(a) * diffusion.bridged(z, z + d, e, torch.tensor([step], dtype=torch.float64))
        assert torch.allclose(x, math.sqrt(a) * z + math.sqrt(1 - a) * e + c_in * d)
        assert torch.allclose((x - math.sqrt(a) * z) / math.sqrt(1 - a), e + c_target * d)


def test_a_perfect_estimate_walks_back_along_the_forward_process(speech, monkeypatch):
    bridge, seen = diffusion.Bridge("spectrogram", None, steps=4), []
    waves = torch.tensor(speech / speech.std())[None]
    clean = bridge.latent.encode(waves / 2)
    monkeypatch.setattr(bridge, "_estimate", lambda noised, *_: seen.append(noised - clean) or clean)
    assert bridge.restore(waves, rng()) is clean
    left = [float(one.mean() / (bridge.latent.encode(waves) - clean).mean()) for one in seen]
    assert left == pytest.approx([1, 9 / 16, 4 / 16, 1 / 16], abs=0.01)


def test_the_spectrogram_gives_unchanged_latents_back_as_the_wave(speech):
    waves, latent = torch.tensor(speech / speech.std())[None], Spectrogram()
    assert snr(waves.numpy(), latent.decode(latent.encode(waves), waves).numpy()) > 60


def test_the_shipped_bridge_restores_speakers_that_it_never_heard(data):
    speakers = sorted(path for path in (data / "eval").iterdir() if path.is_dir())
    assert check_speakers(None, [speaker.name for speaker in speakers]) == []
    assert (SHIPPED / BRIDGES.weights).stat().st_size < 10**7
    scores = []
    for speaker in speakers[:5]:
        clean, *enrolled = map(read, sorted(speaker.rglob("*.flac"))[:5])
        protected = load_baseline("protect")(clean, rng())
        vectors = DVector().extract([protected, purify(protected, rng()), purify(clean, rng()), *enrolled])
        centroid = np.mean(vectors[3:], axis=0)
        scores.append(vectors[:3] @ centroid / np.linalg.norm(centroid))
    blocked, restored, kept = (np.array(scores) >= 0.75).sum(axis=0)
    assert (blocked, kept) == (0, 5)
    assert restored >= 4


def test_a_cut_delayed_louder_and_noisy_version_is_aligned_to_the_sample(speech):
    cut = 3 * np.r_[speech[777:16000], speech[20321:]]
    noise = 0.3 * cut.std() * rng().standard_normal(len(cut), np.float32)
    assert snr(cut, align(speech, cut + noise)) > 15


def test_a_version_synthesised_anew_is_aligned_by_its_sound(speech):
    cut = np.r_[speech[:16000], speech[24000:]]
    aligned = align(speech, load_baseline("mel")(cut, rng()))
    spectra = Spectrogram().encode(torch.tensor(np.stack([aligned, cut])) / cut.std()).flatten(1)
    assert np.corrcoef(spectra)[0, 1] > 0.9


def test_another_utterance_is_not_aligned(speech):
    with pytest.raises(Unaligned, match="does not sound like"):
        align(speech, read(SPEECH / "synthetic09/synthetic09_02.opus"))


def test_training_adapts_the_bridge_to_a_new_protection(adapted, speech):
    def whistle(wave):
        return abs(wave @ np.exp(1j * np.arange(len(wave)) * 2 * np.pi * 3000 / 16000))

    protected, description = whistled(speech), BRIDGES.read_description(adapted)
    assert whistle(purify(protected, rng(), str(adapted))) < 0.5 * whistle(purify(protected, rng()))
    assert (len(description.speakers), len(description.training["held_back"])) == (4, 2)
    assert description.warnings == []
    assert sorted(path.name for path in adapted.iterdir()) == ["purifier.json", "purifier.safetensors"]


def test_a_trained_bridge_is_refused_on_its_own_speakers(adapted, pairs, home, tmp_path):
    with pytest.raises(vbe.InputError, match="mine was trained on 4 of these speakers"):
        vbe.write_baseline(f"bridge={adapted}", pairs[1], tmp_path / "out")
    with pytest.raises(vbe.InputError, match="mine was trained on 4 of these speakers"):
        vbe.try_purifiers(*pairs, enrol=SPEECH, purifiers=f"bridge={adapted}", settings=DVECTOR)


def test_a_run_records_the_weights_and_warns_of_the_shipped_speakers(adapted, home, tmp_path):
    heard = BRIDGES.read_description(SHIPPED).speakers[0]
    speech = shutil.copytree(SPEECH / "synthetic09", tmp_path / "speech" / heard).parent
    for path in sorted(speech.glob("*/*"))[4:]:
        path.unlink()
    purifiers, settings = ["bridge", f"bridge={adapted}"], replace(DVECTOR, speakers=r"^(\d+)/")
    runs = vbe.try_purifiers(speech, speech, threshold=0.75, purifiers=purifiers, settings=settings)
    assert [run.name for run in runs] == ["bridge on speech", "bridge=mine on speech"]
    assert [run.provenance["models"]["bridge"]["source"] for run in runs] == ["vbe", "mine"]
    assert all(f"trained on 1 of these speakers ({heard})" in run.warnings[-1] for run in runs)


def test_a_study_refuses_a_trained_bridge_on_its_own_speakers(adapted, home, tmp_path):
    speech = voices(tmp_path / "speech", 4, 2)
    with pytest.raises(vbe.InputError, match="purifier mine was trained on 4 of these speakers"):
        vbe.study_protections(
            speech, clean=speech, purifiers=f"bridge={adapted}", threshold=0.75, settings=DVECTOR
        )


def test_an_interrupted_training_resumes_to_the_same_weights(pairs, tmp_path, monkeypatch):
    class Interrupting(vbe.Progress):
        def start(self, stage, total):
            self.stage = stage

        def advance(self, amount):
            if self.stage.startswith("epoch 2"):
                raise KeyboardInterrupt

    vbe.train_purifier(*pairs, tmp_path / "unbroken", BRIEF)
    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        vbe.train_purifier(*pairs, tmp_path / "broken", BRIEF, progress=Interrupting())
    with pytest.raises(vbe.InputError, match="other settings"):
        vbe.train_purifier(*pairs, tmp_path / "broken", replace(BRIEF, epochs=3))
    vbe.train_purifier(*pairs, tmp_path / "broken", BRIEF)
    assert len({(tmp_path / name / BRIDGES.weights).read_bytes() for name in ("broken", "unbroken")}) == 1


def test_encodec_gives_the_latents_that_the_library_quantises(encodec, speech):
    model, latent = (
        transformers.EncodecModel.from_pretrained(encodec),
        diffusion.load_latent(f"encodec={encodec}"),
    )
    waves = torch.tensor(speech / speech.std())[None]
    with torch.no_grad():
        expected = model.encoder(
            torch.tensor(soxr.resample(waves[0].numpy() * LEVEL, 16000, 24000))[None, None]
        )
        heard = soxr.resample(model.decoder(expected)[0, 0].numpy(), 24000, 16000)[: len(speech)]
    assert torch.allclose(latent.encode(waves), expected.mT, atol=1e-5)
    assert snr(heard, latent.decode(expected.mT, waves)[0].numpy() * LEVEL) > 60


def test_a_bridge_trains_and_purifies_in_encodecs_space(encodec, pairs, speech, tmp_path):
    vbe.train_purifier(*pairs, tmp_path, replace(BRIEF, latent=f"encodec={encodec}", epochs=1))
    weights, purified = BRIDGES.read_weights(tmp_path), purify(speech, rng(), str(tmp_path))
    assert len(weights["exit.weight"]) == 2 * 16
    assert weights["exit.weight"].any()
    assert purified.shape == speech.shape
    assert np.isfinite(purified).all()
    with pytest.raises(vbe.InputError, match="another latent space"):
        vbe.train_purifier(*pairs, tmp_path / "next", replace(BRIEF, start_from=str(tmp_path)))


def test_whispers_guide_rises_where_the_sound_changes(speech):
    wave = torch.tensor(np.r_[speech[4000:28000], np.zeros(24000, np.float32)])
    speaking, silent = PhoneTiming(TINY)(wave[None], 300)[0, :, 0].split(150)
    assert speaking.mean() > silent.mean() + 0.5


def test_a_guided_bridge_uses_its_guide_and_is_not_verified_by_whisper(pairs, speech, home, tmp_path):
    vbe.train_purifier(*pairs, out := tmp_path / "guided", replace(BRIEF, whisper=TINY, epochs=1))
    unguided = diffusion.Bridge("spectrogram", None).filled_from(out).eval()
    assert not np.array_equal(purify(speech, rng(), str(out)), unguided.purify(speech, rng()))
    other = voices(tmp_path / "other", 6, 4)
    for speaker in BRIDGES.read_description(out).speakers:
        shutil.rmtree(other / speaker)
    with pytest.raises(vbe.InputError, match="leave encoder out"):
        settings = vbe.Settings(features="encoder", utility="none")
        vbe.try_purifiers(other, other, purifiers=f"bridge={out}", settings=settings)


def test_pairs_that_cannot_teach_are_refused(pairs, tmp_path):
    clean, protected = pairs
    with pytest.raises(vbe.InputError, match="same audio"):
        vbe.train_purifier(clean, clean, tmp_path / "out")
    with pytest.raises(vbe.InputError, match="once or as often"):
        vbe.train_purifier([clean] * 2, [protected] * 3, tmp_path / "out")
    with pytest.raises(vbe.InputError, match="by 3 speakers"):
        vbe.train_purifier(voices(tmp_path / "three", 3, 1), protected, tmp_path / "out")
    vbe.write_baseline(lambda wave: wave[::-1], clean, tmp_path / "backwards")
    with pytest.raises(vbe.InputError, match="cannot be aligned"):
        vbe.train_purifier(clean, tmp_path / "backwards", tmp_path / "out")


@pytest.mark.parametrize(
    ("purifier", "cause"),
    [
        ("bridge=", "bridge=FOLDER"),
        ("mel=x", "mel alone"),
        ("protect", "no purifier"),
        ("bridge=.", "has no"),
    ],
)
def test_a_wrong_purifier_is_refused(purifier, cause, pairs, home):
    with pytest.raises(vbe.InputError, match=cause):
        vbe.try_purifiers(*pairs, enrol=SPEECH, purifiers=purifier, settings=DVECTOR)
