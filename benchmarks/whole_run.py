"""A whole privacy run from a cold cache, against a plain script over the peers.

Run as a module, this file is that script.
"""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import jiwer
import numpy as np

from benchmarks import features, utility
from benchmarks.harness import Aim, Work, Workspace, in_new_process
from benchmarks.targets import Process, Result, new_home, python
from vbe.cores import cores
from vbe.corpus.audio import load_audio
from vbe.corpus.reading import find_speech
from vbe.features.registry import load_feature
from vbe.tracks.privacy import DEFAULT_FEATURES
from vbe.tracks.split import labels_of, make_split, privacy_roles, ranked_inputs
from vbe.utility.words import normalise

SPEAKERS, EACH = 12, 4
AIM = Aim(4.5, 3, goal=8)
VERSIONS = ("original", "anonymised")
SCENARIOS = {"original": (0, 0), "ignorant": (0, 1), "lazy-informed": (1, 1)}
# Each peer under the setting that is fastest in its own case.
PEERS = {
    "ecapa": "SpeechBrain",
    "dvector": "Resemblyzer, one thread",
    "f0": "librosa.pyin",
    "nisqa": "torchmetrics, all cores",
    "whisper": "faster-whisper int8, a clip a core",
}
_CASES = {case.name: case for case in (*features.CASES, *utility.CASES)}


def whole_run(workspace: Workspace) -> Iterator[Result]:
    in_new_process(_CASES["whisper"].prepare, workspace)
    original, anonymised = (workspace.scratch / version for version in VERSIONS)
    clips = _write_speech(workspace, original, anonymised)
    command = "-m", "vbe", "privacy", anonymised, "--original", original, "--json"
    command += "--features", features.default_features(workspace)
    ours = python(new_home(workspace), *command, "--nisqa", workspace.data / "nisqa" / "nisqa.tar")
    plain = python(new_home(workspace), "-m", __name__, workspace.data, workspace.scratch, workspace.kept)
    ratio = plain.seconds / ours.seconds
    measured = f"{ratio:.1f}x: {ours} against {plain}"
    yield Result(f"a whole cold run on 2 x {clips} clips", measured, str(AIM), ratio >= AIM.must_here)
    figures = _paired(ours, plain)
    mos = _largest_gap(figures, "mos")
    wers = " and ".join(
        f"{a:.1%} against {b:.1%}" for key, (a, b) in figures.items() if key.startswith("wer")
    )
    measured = f"MOS within {mos:.3f}; WER {wers} from int8; {_identification_gap(ours, plain)}"
    yield Result("its figures against the script's", measured, "MOS 0.02", mos <= 0.02)


def _write_speech(workspace: Workspace, original: Path, anonymised: Path) -> int:
    """Below a scale of a half there are fewer speakers, which serves only to try the benchmark out."""
    speakers = max(2, round(SPEAKERS * min(2 * workspace.scale, 1)))
    for folder in (original, anonymised):
        shutil.rmtree(folder, ignore_errors=True)
    original.mkdir()
    with find_speech(workspace.data / "eval") as corpus:
        chosen = [
            utterance
            for speaker in corpus.speakers[:speakers]
            for utterance in [u for u in corpus.utterances if u.speaker == speaker][:EACH]
        ]
    for utterance in chosen:
        shutil.copy(utterance.path, original)
    (original / "text").write_text("".join(f"{u.id} {u.text}\n" for u in chosen))
    python(new_home(workspace), "-m", "vbe", "baseline", "mcadams", original, anonymised)
    return len(chosen)


def _paired(ours: Process, plain: Process) -> dict[str, tuple[float, float]]:
    rows = json.loads(ours.output)["metrics"]
    figures = {
        f"{m['metric']} {m['feature']} {m['scenario']}": m["value"] for m in rows if m["subset"] == "all"
    }
    return {key: (figures[key], value) for key, value in json.loads(plain.output).items()}


def _largest_gap(figures: dict[str, tuple[float, float]], metric: str) -> float:
    return max(abs(a - b) for key, (a, b) in figures.items() if key.startswith(metric))


def _identification_gap(ours: Process, plain: Process) -> str:
    gap = _largest_gap(_paired(ours, plain), "identification_rate")
    inputs = next(
        m["value"]
        for m in json.loads(ours.output)["metrics"]
        if (m["metric"], m["subset"]) == ("input_count", "all")
    )
    return f"IdR within {100 * gap:.1f} points ({gap * inputs:.0f} of {inputs:.0f} inputs)"


def _peer(name: str, workspace: Workspace) -> Work:
    """A feature that no library offers is our own function in a loop, on Transformers' stock layers."""
    if name in PEERS:
        return _CASES[name].peers[PEERS[name]](workspace)
    import torch

    torch.set_num_threads(cores())
    feature = load_feature(name, "cpu")
    return lambda utterances: [feature.extract([load_audio(utterance)])[0] for utterance in utterances]


def plain_script(workspace: Workspace) -> dict[str, float]:
    """Only point estimates: no audio check, cache, attackers that learn, fit, intervals or store."""
    os.environ["VBE_FLOAT32"] = "1"
    with (
        find_speech(workspace.scratch / VERSIONS[0]) as before,
        find_speech(workspace.scratch / VERSIONS[1]) as after,
    ):
        speech = before.utterances, after.utterances
    labels = labels_of(before)
    roles = privacy_roles(labels, 0, None)[0]
    ranked = set(ranked_inputs(make_split(roles, {}))[0].tolist())
    roles |= {label: "spare" for label in labels if roles[label] == "input" and label.utterance not in ranked}
    role, speaker = np.array([(roles[label], label.speaker) for label in labels]).T
    figures = {}
    for name in (*DEFAULT_FEATURES, "nisqa", "whisper"):
        work = _peer(name, workspace)
        results = [work(utterances) for utterances in speech]
        for version, found in zip(VERSIONS, results, strict=True):
            if name == "nisqa":
                figures[f"mos nisqa {version}"] = float(np.mean(found))
            elif name == "whisper":
                said, heard = (
                    [normalise(t or "", "en") for t in texts]
                    for texts in ([u.text for u in speech[0]], found)
                )
                figures[f"wer whisper {version}"] = jiwer.wer(said, heard)
        for scenario, sides in SCENARIOS.items() if name in ("ecapa", "dvector", "f0") else ():
            references, inputs = (np.array(results[side], float) for side in sides)
            figures[f"identification_rate {name} {scenario}"] = _identified(
                name, references, inputs, role, speaker
            )
    return figures


def _identified(
    name: str, references: np.ndarray, inputs: np.ndarray, role: np.ndarray, speaker: np.ndarray
) -> float:
    from scipy.spatial.distance import cdist

    names = np.unique(speaker)
    means = [references[(role == "reference") & (speaker == one)].mean(axis=0) for one in names]
    distances = cdist(inputs[role == "input"], means, "euclidean" if name == "f0" else "cosine")
    nearest = np.isclose(distances, distances.min(axis=1, keepdims=True), rtol=0, atol=1e-12)
    return float(np.mean(nearest[names == speaker[role == "input", None]] / nearest.sum(axis=1)))


TARGETS = {"whole": whole_run}

if __name__ == "__main__":
    print(json.dumps(plain_script(Workspace(*map(Path, sys.argv[1:])))))
