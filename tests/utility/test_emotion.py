import csv
import json

import numpy as np
import pytest
import soundfile
import torch
import transformers
from sklearn.metrics import recall_score

import vbe
from tests.made import written
from vbe.utility.emotion import Emotions


@pytest.fixture(scope="module")
def acted(data, tmp_path_factory):
    """Eight actors, with two clips of each emotion, spelt as IEMOCAP spells them."""
    with (data / "emotion/manifest.csv").open() as manifest:
        clips = {}
        for row in csv.DictReader(manifest):
            clips.setdefault((row["speaker"], row["emotion"][:3]), []).append(data / "emotion" / row["path"])
    chosen = {
        own[at].stem: (own[at], *key) for key, own in clips.items() if key[0] < "actor09" for at in (0, -1)
    }
    waves = {name: soundfile.read(path, dtype="float32")[0] for name, (path, *_) in chosen.items()}
    folder = written(waves, tmp_path_factory.mktemp("acted") / "original")
    for file, column in ("utt2spk", 1), ("utt2emo", 2):
        (folder / file).write_text("".join(f"{name} {own[column]}\n" for name, own in chosen.items()))
    return folder, waves


def run_on(folder, original=None, **settings):
    settings = vbe.Settings(**{"features": "f0", "utility": "emotion"} | settings)
    return vbe.evaluate_privacy(folder, original=original, settings=settings)


def test_emotion_is_heard_until_it_is_taken_away(acted, home, tmp_path):
    original, waves = acted
    names = sorted(waves, key=lambda name: (name[-2:], name))
    # Each actor's clips change places, so that the voice stays and the emotion is another.
    swapped = {
        name: waves[names[at // 8 * 8 + (at + 2 + 2 * (at // 8 % 3)) % 8]] for at, name in enumerate(names)
    }
    run = run_on(written(swapped, tmp_path / "swapped"), original)
    before, after = (run.metric("emotion", version, "uar") for version in ("original", "anonymised"))
    assert after.value < run.metric("emotion", "anonymised", "uar_floor").value == 0.25 < before.low
    heard = vbe.get_evidence(run.id).get(Emotions, "original")
    assert before.value == pytest.approx(recall_score(heard.label, heard.heard, average="macro"))
    assert b"angry, happy, neutral, sad" in vbe.export_run(run.id, "markdown")[1]

    study = vbe.study(
        tmp_path / "swapped", original=original, settings=vbe.Settings(features="f0", utility="emotion")
    )
    assert [row.figures["uar"].value for row in (study.original, *study.rows)] == [before.value, after.value]


def test_labels_that_only_follow_the_speaker_cannot_be_learnt(acted, home, tmp_path):
    """Which they could be, if a fold shared its speakers with the rest."""
    folder = written(acted[1], tmp_path / "speech")
    (folder / "utt2spk").write_text((acted[0] / "utt2spk").read_text())
    moods = {name: "calm" if int(name[-2:]) <= 4 else "tense" for name in acted[1]}
    (folder / "utt2emo").write_text("".join(f"{name} {mood}\n" for name, mood in moods.items()))
    assert run_on(folder, folder).metric("emotion", "original", "uar").value < 0.7


def test_what_is_lacking_is_named(acted, home):
    with pytest.raises(vbe.InputError, match="add --original"):
        run_on(acted[0])
    with pytest.raises(vbe.InputError, match="utt2emo"):
        run_on(vbe.sample.SPEECH, vbe.sample.SPEECH)


def test_a_pretrained_classifier_gives_the_librarys_answers(acted, home, tmp_path):
    torch.manual_seed(0)
    known = dict(enumerate(["neu", "Happiness", "bored", "ang", "sad"]))
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.HubertConfig(**sizes, conv_dim=[16] * 7, id2label=known, initializer_range=0.5)
    model, prepare = (
        transformers.HubertForSequenceClassification(config).eval(),
        transformers.Wav2Vec2FeatureExtractor(),
    )
    for part in (model, prepare):
        part.save_pretrained(tmp_path / "ser")
    run = run_on(acted[0], emotion=tmp_path / "ser")
    found = vbe.get_evidence(run.id).get(Emotions, "anonymised")
    with torch.no_grad():
        given = (
            prepare(acted[1][name], sampling_rate=16000, return_tensors="pt") for name in found.utterance
        )
        logits = np.array([model(one.input_values).logits[0, [0, 1, 3, 4]] for one in given])
    assert (
        found.heard.tolist() == np.array(["neutral", "happy", "angry", "sad"])[logits.argmax(axis=1)].tolist()
    )
    assert len(set(found.heard)) > 1
    assert str(tmp_path) not in json.dumps(run.as_json())

    config.id2label = known | {4: "calm"}
    config.save_pretrained(tmp_path / "ser")
    with pytest.raises(vbe.InputError, match="does not know the emotion sad"):
        run_on(acted[0], emotion=tmp_path / "ser")
