"""A whole default privacy run from a cold cache, against a plain script over the peers.

Run as a module, this file is that script.
"""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import jiwer
import numpy as np

from benchmarks import features, utility
from benchmarks.harness import Workspace, in_new_process
from benchmarks.targets import Result, new_home, python
from vbe.corpus.reading import find_speech
from vbe.tracks.split import labels_of, privacy_roles
from vbe.utility.words import normalise

SPEAKERS, EACH = 12, 4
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
    original, anonymised = (workspace.scratch / version for version in VERSIONS)
    original.mkdir()
    with find_speech(workspace.data / "eval") as corpus:
        chosen = [
            utterance
            for speaker in corpus.speakers[:SPEAKERS]
            for utterance in [u for u in corpus.utterances if u.speaker == speaker][:EACH]
        ]
    for utterance in chosen:
        shutil.copy(utterance.path, original)
    (original / "text").write_text("".join(f"{u.id} {u.text}\n" for u in chosen))
    python(new_home(workspace), "-m", "vbe", "baseline", "mcadams", original, anonymised)
    for name, made in (("ecapa", "ecapa"), ("whisper", "faster-whisper")):
        if (prepare := _CASES[name].prepare) and not (workspace.scratch / made).exists():
            in_new_process(prepare, workspace)

    models = ["--features", f"ecapa={workspace.scratch / 'ecapa'},dvector,f0"]
    models += ["--nisqa", str(workspace.data / "nisqa" / "nisqa.tar")]
    ours = python(
        new_home(workspace), "-m", "vbe", "privacy", anonymised, "--original", original, "--json", *models
    )
    plain = python(new_home(workspace), "-m", __name__, workspace.data, workspace.scratch)
    ratio = plain.seconds / ours.seconds
    measured = f"{ratio:.1f}x: {ours} against {plain}"
    yield Result(f"a whole cold run on 2 x {len(chosen)} clips", measured, "2x; goal 4x", ratio >= 2)

    our_figures = {
        f"{m['metric']} {m['feature']} {m['scenario']}": m["value"]
        for m in json.loads(ours.output)["metrics"]
    }
    theirs = json.loads(plain.output)
    rate, mos = (
        max(abs(our_figures[key] - value) for key, value in theirs.items() if key.startswith(metric))
        for metric in ("identification_rate", "mos")
    )
    wers = " and ".join(
        f"{our_figures[key]:.1%} against {theirs[key]:.1%}" for key in theirs if key.startswith("wer")
    )
    measured = f"IdR within {100 * rate:.1f} points, MOS within {mos:.3f}; WER {wers} from int8"
    yield Result(
        "its figures against the script's", measured, "IdR 1 point, MOS 0.02", rate <= 0.01 and mos <= 0.02
    )


def plain_script(workspace: Workspace) -> dict[str, float]:
    """Only point estimates: no audio check, cache, fit, intervals or store."""
    with (
        find_speech(workspace.scratch / VERSIONS[0]) as before,
        find_speech(workspace.scratch / VERSIONS[1]) as after,
    ):
        speech = before.utterances, after.utterances
    labels = labels_of(before)
    roles = privacy_roles(labels, 0, None)[0]
    role, speaker = np.array([(roles[label], label.speaker) for label in labels]).T
    figures = {}
    for name, peer in PEERS.items():
        work = _CASES[name].peers[peer](workspace)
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
