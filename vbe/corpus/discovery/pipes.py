"""The file behind a command in `wav.scp`. Commands are matched and never run."""

import re
import shlex
from pathlib import Path

from vbe.errors import InputError

_SOX = r"(?: -[trbce] [\w-]+| -[RDV]\d?)*"
_FFMPEG = r"(?: -(?:nostdin|y|vn|hide_banner)| -(?:v|loglevel|threads|f|ar|ac|acodec|c:a) \w+)*"
_SPH2PIPE = r"(?: -f (?:wav|rif)| -p| -c [12])*"
# Those that only decode one file, with its path as the group.
_DECODING = re.compile(
    r"(?:\S*/)?(?:flac(?: -[cds]+| --(?:decode|stdout|silent))+ (\S+)"
    rf"|sox{_SOX} (\S+){_SOX} -(?: remix [1-9]\d?)?"
    rf"|ffmpeg{_FFMPEG} -i (\S+){_FFMPEG}(?: -map_channel 0\.0\.\d\d?{_FFMPEG})? (?:-|pipe:1?)"
    rf"|sph2pipe{_SPH2PIPE} (\S+){_SPH2PIPE}"
    r"|cat (\S+))"
)
_CHANNEL = re.compile(r"-map_channel 0\.0\.(\d+)|(?: remix|sph2pipe.* -c) (\d+)")


def decoded_file(command: str, key: str, name: str) -> tuple[Path, int | None]:
    """The file that a pipe decodes, and the channel that it picks."""
    stages = [_words(stage) for stage in command[:4096].removesuffix("|").split("|")]
    files = ["".join(filter(None, m.groups())) if (m := _DECODING.fullmatch(one)) else "" for one in stages]
    if not files[0] or not set(files[1:]) <= {"-", "pipe:0", "pipe:"} or re.search(r"[;&`$<>]", command):
        raise InputError(
            f"{name}: {key} comes from a command that does more than decode a file, and commands are never "
            "run; write its audio to a file and list that."
        )
    picked = next(filter(None, map(_CHANNEL.search, stages)), None)
    channel = None if not picked else int(picked[1]) if picked[1] else int(picked[2]) - 1
    return Path(files[0].replace("\0", " ")), channel


def _words(stage: str) -> str:
    try:
        return " ".join(word.replace(" ", "\0") for word in shlex.split(stage))
    except ValueError:
        return ""
