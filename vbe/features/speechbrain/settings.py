"""The settings of a SpeechBrain model that its weights do not tell. With others, it would load and mislead.

A hyperparams.yaml is code. It is only parsed here: nothing that it names is built or run.
"""

from collections.abc import Mapping
from pathlib import Path

import yaml

from vbe.errors import ModelUnavailable

_OURS = {
    "compute_features": {
        "class": "Fbank",
        "sample_rate": "16000",
        "n_fft": "400",
        "win_length": "25",
        "hop_length": "10",
        "f_min": "0",
        "f_max": "8000",
        "filter_shape": "triangular",
        "deltas": "false",
        "context": "false",
    },
    "mean_var_norm": {"norm_type": "sentence", "mean_norm": "true", "std_norm": "false"},
}
_NETWORKS = {
    "ecapa": {"dilations": "1 2 3 4 1", "activation": "ReLU"},
    "xvector": {"tdnn_dilations": "1 2 3 1 1", "activation": "LeakyReLU"},
}
# SpeechBrain's defaults, where they are not ours.
_UNSTATED = {"class": "", "norm_type": "global", "std_norm": "true"}


def check_settings(path: Path, feature: str) -> None:
    try:
        difference = _difference(_entries(yaml.compose(path.read_bytes(), yaml.BaseLoader)), feature)
    except (yaml.YAMLError, RecursionError) as error:
        raise ModelUnavailable(f"{path} is damaged: replace it with a sound copy.") from error
    if difference:
        raise ModelUnavailable(
            f"{path} does not give {difference}, the only one that {feature} computes: make this model's "
            "vectors with SpeechBrain, and evaluate them with --embeddings."
        )


def _difference(top: Mapping[str, yaml.Node], feature: str) -> str | None:
    for part, ours in (_OURS | {"embedding_model": _NETWORKS[feature]}).items():
        stated = {"class": top[part], **_entries(top[part])} if part in top else {}
        for name, value in ours.items():
            theirs = _text(stated[name], top) if name in stated else _UNSTATED.get(name, value)
            if theirs.lower() != value.lower():
                return f"{part} the {name} {value}"
    return None


def _entries(node: yaml.Node | None) -> dict[str, yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return {key.value: value for key, value in pairs if isinstance(key, yaml.ScalarNode)}


def _text(node: yaml.Node, top: Mapping[str, yaml.Node]) -> str:
    """A value, a list of plain values, or the name of a class."""
    if node.tag.startswith(("!new:", "!name:")):
        return node.tag.rpartition(".")[2]
    if isinstance(node, yaml.SequenceNode):
        return " ".join(item.value if isinstance(item, yaml.ScalarNode) else "" for item in node.value)
    if node.tag == "!ref" and isinstance(node.value, str) and node.value.strip("<>") in top:
        return _text(top[node.value.strip("<>")], top)
    return node.value if isinstance(node, yaml.ScalarNode) else ""
