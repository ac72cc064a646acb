"""PyTorch's and safetensors' files, from which only tensors and plain values are ever taken."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from vbe.corpus.archives import open_zip
from vbe.corpus.discovery.sidecars import read_map
from vbe.corpus.source import Source
from vbe.corpus.supplied.arrays import VectorFile, as_rows
from vbe.errors import InputError

SAVED_TENSOR = "speaker_vectors.pt"


def load_tensors(source: Source, path: Path) -> Any:
    """With an array in each tensor's place."""
    import safetensors.torch
    import torch

    name, size = source.name(path), 0

    def plain(value: Any) -> Any:
        nonlocal size
        source.admit(size := size + (4 * value.numel() if torch.is_tensor(value) else 8), path)
        if torch.is_tensor(value):
            return (value.detach().float() if value.is_floating_point() else value).numpy()
        if isinstance(value, dict):
            return {key: plain(one) for key, one in value.items()}
        return list(map(plain, value)) if isinstance(value, list | tuple) else value

    try:
        if path.suffix.lower() == ".safetensors":
            source.admit(path.stat().st_size, path)
            return plain(safetensors.torch.load_file(path))
        with (
            open_zip(path, name, source.limits, source.limits.table_bytes),
            warnings.catch_warnings(action="ignore"),
        ):
            return plain(torch.load(path, map_location="cpu", weights_only=True))
    except InputError:
        raise
    except Exception as error:  # a damaged file can fail in any way
        raise InputError(
            f"{name} is damaged, or holds objects other than plain tensors, such as NumPy arrays, which "
            "would have to be unpickled; save tensors, or an .npz file."
        ) from error


def read_utt_level(source: Source, path: Path) -> VectorFile:
    """VoicePrivacy's utt-level folder: one tensor, with lists that say whose each row is."""
    name, index, owners = source.name(path), path.with_name("id2idx"), path.with_name("idx2spk")
    if not source.holds(index):
        raise InputError(f"{name} has no id2idx beside it; give the whole utt-level folder.")
    try:
        rows = {key: int(row) for key, row in read_map(source, index, form="<utterance> <row>").items()}
        stated = read_map(source, owners, form="<row> <speaker>") if source.holds(owners) else {}
        speakers = {int(row): speaker for row, speaker in stated.items()}
    except ValueError as error:
        raise InputError(
            f"{source.name(path.parent)}: a row in id2idx or idx2spk is not an integer; correct it."
        ) from error
    matrix = as_rows(np.asarray(load_tensors(source, path)), name)
    if sorted(rows.values()) != list(range(len(matrix))):
        raise InputError(
            f"{source.name(index)} does not name each of the {len(matrix)} rows once; save both again."
        )
    return VectorFile(
        sorted(rows, key=rows.__getitem__), [speakers.get(row, "") for row in range(len(rows))], matrix
    )
