from dataclasses import replace

import numpy as np
import pytest
import soundfile

from vbe.baselines.anonymisers.mcadams import anonymise
from vbe.corpus.audio import SAMPLE_RATE, load_audio
from vbe.corpus.reading import find_speech, open_speech


def write_speech(source, folder, speakers, utterances, change=lambda wave, random: wave):
    """A checked corpus of the first 3 s of some utterances, spread over each speaker's chapters."""
    random = np.random.default_rng(0)
    with find_speech(source) as found:
        for speaker in found.speakers[speakers]:
            own = [u for u in found.utterances if u.speaker == speaker]
            for utterance in own[:: len(own) // utterances][:utterances]:
                path = folder.joinpath(*utterance.id.split("-")[:2], f"{utterance.id}.wav")
                path.parent.mkdir(parents=True, exist_ok=True)
                soundfile.write(
                    path, change(load_audio(replace(utterance, span=(0, 3))), random), SAMPLE_RATE
                )
    with open_speech({"speech": folder}) as corpora:
        return corpora["speech"]


@pytest.fixture(scope="package")
def anonymised(data, tmp_path_factory):
    """24 speakers under McAdams."""
    return write_speech(data / "train", tmp_path_factory.mktemp("mcadams"), slice(24), 10, anonymise)


@pytest.fixture(scope="package")
def few(data, tmp_path_factory):
    """5 speakers as they were recorded."""
    return write_speech(data / "train", tmp_path_factory.mktemp("few"), slice(5), 5)


@pytest.fixture(scope="package")
def unseen(data, tmp_path_factory):
    """12 speakers whom no model here has heard."""
    return write_speech(data / "eval", tmp_path_factory.mktemp("unseen"), slice(12), 8)


@pytest.fixture(scope="package")
def small_wavlm(tmp_path_factory):
    """Makes a small WavLM with random weights, in the layout that Microsoft publishes."""
    import torch
    import transformers

    def make(head):
        folder = tmp_path_factory.mktemp("wavlm")
        config = transformers.WavLMConfig(
            hidden_size=32,
            num_hidden_layers=3,
            num_attention_heads=2,
            intermediate_size=64,
            conv_dim=[16] * 7,
            num_conv_pos_embeddings=16,
            tdnn_dim=[32] * 5,
            xvector_output_dim=24,
            use_weighted_layer_sum=head,
            num_labels=1211,  # VoxCeleb1's training speakers
            initializer_range=0.2,
        )
        torch.manual_seed(0)
        model = (transformers.WavLMForXVector if head else transformers.WavLMModel)(config)
        config.architectures = [type(model).__name__]
        config.save_pretrained(folder)
        transformers.Wav2Vec2FeatureExtractor(do_normalize=head, return_attention_mask=True).save_pretrained(
            folder
        )
        old_names = {
            name.replace("parametrizations.weight.original0", "weight_g").replace(
                "parametrizations.weight.original1", "weight_v"
            ): tensor
            for name, tensor in model.state_dict().items()
        }
        torch.save(old_names, folder / "pytorch_model.bin")
        return folder

    return make
