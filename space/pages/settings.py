"""The options that are folded away on the Submit page, and the Settings that they stand for."""

from collections.abc import Mapping
from typing import Any

import gradio as gr
from gradio.components import Component

from vbe.errors import InputError
from vbe.features.registry import CUES
from vbe.metrics.definitions import METRICS, UTILITY_OPTIONS
from vbe.report.glossary import GLOSSARY
from vbe.settings import Settings
from vbe.utility.base import measures

UTILITY = [
    (f"{METRICS[name].meaning.partition(':')[0].capitalize()} ({METRICS[name].label})", option)
    for option, name in UTILITY_OPTIONS.items()
]
USUAL = [name for name, measure in measures().items() if measure.by_default]
FOR_HOST = {
    "models": (
        "Your own attackers",
        "NAME=FOLDER, a saved attacker's path or file.py:name, joined by commas.",
    ),
    "whisper": ("Whisper", "A size such as tiny, a hub id or a folder. Empty means small."),
    "asr": ("Another recogniser", "A CTC model's hub id or folder, in place of Whisper."),
    "emotion": ("Emotion classifier", "A hub id or a folder. Empty fits one to the original speech."),
    "nisqa": ("NISQA's weights", "A file. Empty downloads them."),
    "speakers": ("Speaker pattern", "A regular expression whose group finds the speaker in a file's path."),
}


def settings_fields(*, takes_audio: bool) -> dict[str, Component]:
    found: dict[str, Component] = {}
    if takes_audio:
        meanings = "; ".join(f"{name} is {GLOSSARY[name]}" for name in CUES)
        found["features"] = gr.CheckboxGroup(
            list(CUES), label="Ways to recognise a voice", info=f"Tick none for the defaults. {meanings}."
        )
        found["utility"] = gr.CheckboxGroup(
            UTILITY,
            value=USUAL,
            label="What the speech lost",
            info="WER comes from Whisper, and takes most of the time. The mean opinion score (MOS) comes "
            "from NISQA, whose weights are for non-commercial use only (CC BY-NC-SA 4.0).",
        )
    with gr.Row():
        if takes_audio:
            found["utility_subset"] = gr.Textbox(
                label="Utterances for WER and MOS", info="A seeded subset is quicker.", placeholder="all"
            )
            found["language"] = gr.Textbox("en", label="Language", info="Whisper's code for it.")
        found["seed"] = gr.Number(0, label="Seed", info="It decides every random choice.", precision=0)
    if takes_audio:
        with gr.Row(elem_classes="host-only"):
            found |= {key: gr.Textbox(label=label, info=info) for key, (label, info) in FOR_HOST.items()}
    return found


def settings_of(given: Mapping[str, Any]) -> Settings:
    """What was left alone stays a default, which is skipped with a note if its model cannot be had."""
    chosen: dict[str, Any] = {
        key: value.strip() if isinstance(value, str) else value for key, value in given.items()
    }
    chosen = {key: value for key, value in chosen.items() if value != ""}
    chosen["features"] = ",".join([*chosen.get("features", ()), chosen.pop("models", "")]).strip(",") or None
    if set(chosen.get("utility", USUAL)) == set(USUAL):
        chosen["utility"] = None
    if subset := chosen.get("utility_subset"):
        if not subset.isdecimal():
            raise InputError("The number of utterances for WER and MOS must be a whole number.")
        chosen["utility_subset"] = int(subset)
    return Settings(**chosen)
