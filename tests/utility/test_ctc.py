import pytest
import soundfile
import torch
import transformers

import vbe
from vbe.models.weights import hub_folder
from vbe.utility.ctc import Ctc
from vbe.utility.recognisers import load_recogniser

MODEL = "facebook/wav2vec2-base-960h"


def test_it_writes_what_the_library_writes_at_any_gain(parity_files):
    waves = [soundfile.read(file, dtype="float32")[0] for file in [*parity_files[0], *parity_files[1]][:3]]
    ours = load_recogniser(vbe.Settings(asr=MODEL, device="cpu"))
    folder = hub_folder(MODEL, ["*.json"])
    processor, model = (
        kind.from_pretrained(folder) for kind in (transformers.Wav2Vec2Processor, transformers.Wav2Vec2ForCTC)
    )
    with torch.no_grad():
        logits = (model(**processor(wave, sampling_rate=16000, return_tensors="pt")).logits for wave in waves)
        theirs = [processor.decode(one[0].argmax(dim=1)).lower() for one in logits]
    assert ours.extract(waves) == theirs
    assert ours.extract([waves[0] / 4]) == theirs[:1]
    assert ours.card.name == "wav2vec2-base-960h"


def test_other_kinds_of_model_are_refused():
    with pytest.raises(vbe.InputError, match="--whisper"):
        load_recogniser(vbe.Settings(asr="openai/whisper-tiny"))
    with pytest.raises(vbe.ModelUnavailable, match="wav2vec2"):
        Ctc("openai/whisper-tiny")
