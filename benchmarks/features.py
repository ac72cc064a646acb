"""ECAPA and x-vector against SpeechBrain, d-vector against Resemblyzer, and F0 against librosa."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import soundfile
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.harness import Agreement, Aim, Case, Work, Workspace, in_new_process
from vbe.cores import cores
from vbe.corpus.speech import Utterance
from vbe.features.f0 import histogram
from vbe.features.registry import load_feature
from vbe.models.extraction import extract
from vbe.tracks.privacy import DEFAULT_FEATURES

Vectors = Sequence[np.ndarray]


def _read(utterance: Utterance) -> np.ndarray:
    return soundfile.read(utterance.path, dtype="float32")[0]


def _ours(name: str, workspace: Workspace) -> Work:
    folder = workspace.kept / name
    return partial(extract, load_feature(f"{name}={folder}" if folder.exists() else name, "cpu"))


def _write_model(name: str, yaml: str, workspace: Workspace) -> None:
    """Random weights of the published sizes: the speed is the same, and nothing need be downloaded."""
    if (workspace.kept / name).exists():
        return
    files = sorted((workspace.data / "eval").rglob("*.flac"))[::24]
    waves = [soundfile.read(file, dtype="float32")[0] for file in files]
    peers.write_random_model(workspace.kept / name, yaml, waves)


def default_features(workspace: Workspace) -> str:
    """As `--features` takes them, with those weights for ECAPA."""
    in_new_process(_write_model, "ecapa", peers.ecapa_yaml(), workspace)
    return ",".join(f"ecapa={workspace.kept / one}" if one == "ecapa" else one for one in DEFAULT_FEATURES)


def _speechbrain(name: str, workspace: Workspace) -> Work:
    """One clip a call, because padding a batch changes the embeddings."""
    import torch

    torch.set_num_threads(cores())
    encode = torch.inference_mode()(peers.speechbrain_encoder(workspace.kept / name).encode_batch)
    return lambda utterances: [encode(torch.from_numpy(_read(u))).numpy().ravel() for u in utterances]


def _resemblyzer(threads: int, workspace: Workspace) -> Work:
    import torch

    resemblyzer = peers.import_resemblyzer()
    torch.set_num_threads(threads)
    threadpool_limits(1, user_api="blas")  # NumPy's idle threads would spin on the cores that torch needs
    embed = peers.resemblyzer_encoder().embed_utterance
    return lambda utterances: [embed(resemblyzer.preprocess_wav(_read(u))) for u in utterances]


def _librosa(workspace: Workspace) -> Work:
    return lambda utterances: [histogram(peers.librosa_pitch(_read(u))) for u in utterances]


def _least_cosine(utterances: Sequence[Utterance], ours: Vectors, theirs: Vectors) -> Agreement:
    cosines = np.vecdot(ours, theirs) / np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)
    return Agreement(f"least cosine {cosines.min():.5f}", bool(cosines.min() >= 0.999))


def _same_identification(utterances: Sequence[Utterance], ours: Vectors, theirs: Vectors) -> Agreement:
    speakers = np.array([utterance.speaker for utterance in utterances])
    our_rate, their_rate = (_identification_rate(np.array(vectors), speakers) for vectors in (ours, theirs))
    same = sum(np.array_equal(a, b) for a, b in zip(ours, theirs, strict=True))
    text = f"IdR {their_rate:.1%} / {our_rate:.1%}; {same} of {len(ours)} histograms equal"
    return Agreement(text, abs(our_rate - their_rate) <= 0.01)


def _identification_rate(vectors: np.ndarray, speakers: np.ndarray) -> float:
    """How often the nearest mean of a speaker's other clips is the right speaker's."""
    hits = []
    for index, vector in enumerate(vectors):
        others, owners = np.delete(vectors, index, axis=0), np.delete(speakers, index)
        distances = {s: np.linalg.norm(others[owners == s].mean(axis=0) - vector) for s in np.unique(owners)}
        hits.append(min(distances, key=distances.__getitem__, default=None) == speakers[index])
    return float(np.mean(hits))


def _speechbrain_case(name: str, yaml: str, seconds: float) -> Case:
    return Case(
        name,
        ours=partial(_ours, name),
        peers={"SpeechBrain": partial(_speechbrain, name)},
        compare=_least_cosine,
        aim=Aim(2, 1.5, goal=3),
        seconds=seconds,
        prepare=partial(_write_model, name, yaml),
    )


CASES = [
    _speechbrain_case("ecapa", peers.ecapa_yaml(), seconds=400),
    _speechbrain_case("xvector", peers.xvector_yaml(), seconds=1500),
    Case(
        "dvector",
        ours=partial(_ours, "dvector"),
        peers={
            "Resemblyzer, one thread": partial(_resemblyzer, 1),
            "Resemblyzer, all cores": partial(_resemblyzer, cores()),
        },
        compare=_least_cosine,
        aim=Aim(1.5, 1.5, goal=3),
        seconds=1500,
    ),
    Case(
        "f0",
        ours=partial(_ours, "f0"),
        peers={"librosa.pyin": _librosa},
        compare=_same_identification,
        aim=Aim(10, 10, goal=20),
        seconds=400,
        rounds=1,
    ),
]
