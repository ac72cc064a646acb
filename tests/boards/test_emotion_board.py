import zipfile

import vbe
from tests.made import voices
from vbe.report.board import board_table
from vbe.store.runs import ANYONE
from vbe.utility.emotion import Emotions


def test_emotions_are_frozen_with_the_host_and_uar_is_on_the_board(home, tmp_path):
    speech = voices(tmp_path / "speech", 3, 2)
    moods = {f.stem: ("sad", "happy")[at % 2] for at, f in enumerate(sorted(speech.rglob("*.opus")))}
    (speech / "utt2emo").write_text("".join(f"{name} {mood}\n" for name, mood in moods.items()))
    settings = vbe.Settings(features="formants", utility="wer,emotion", whisper="tiny")
    with zipfile.ZipFile(vbe.freeze_privacy("moods", speech, settings=settings).pack) as pack:
        pack.extractall(tmp_path / "entry")
        assert not any(b"happy\n" in pack.read(name) for name in pack.namelist())

    (tmp_path / "entry/speech/utt2emo").write_text("".join(f"{name} angry\n" for name in moods))
    run = vbe.enter_benchmark("moods", tmp_path / "entry", filing=vbe.Filing(public=True))
    scored = vbe.get_evidence(run.id).get(Emotions, "anonymised")
    assert dict(zip(scored.utterance, scored.label, strict=True)) == moods
    shown = vbe.get_evidence(run.id, ANYONE, embeddings=False).get(Emotions, "anonymised")
    assert set(shown.utterance) == {""}

    board = vbe.get_board("moods")
    assert board.entries[0].uar == run.metric("emotion", "anonymised", "uar").value
    table = board_table(board)
    [column] = (at for at, title in enumerate(table.columns) if "UAR" in title)
    assert f"{100 * board.entries[0].uar:.1f}" in table.rows[0][column]
