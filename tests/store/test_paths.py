import json

import pytest

import vbe
from tests.made import voices
from vbe.store.database import reading
from vbe.store.paths import without_paths


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/home/ann/My Speech (old)/a.wav (silent); b/c.wav (empty)", "a.wav (silent); b/c.wav (empty)"),
        (
            r"wav.scp names C:\Users\Ann Lee\a.wav, which is not found",
            "wav.scp names a.wav, which is not found",
        ),
        ("~/m/x is neither a folder nor an id such as a/b.", "x is neither a folder nor an id such as a/b."),
        ("fetch https://example.org/a/b.tar, 16 kbit/s", "fetch https://example.org/a/b.tar, 16 kbit/s"),
    ],
)
def test_only_the_folders_go(text, shown):
    assert without_paths(text) == shown


def test_a_run_holds_no_path(home, tmp_path, monkeypatch):
    files = sorted(voices(tmp_path / "private place", 3, 4).rglob("*.opus"))
    files[0].write_bytes(b"")
    (tmp_path / "list").mkdir()
    (tmp_path / "list/wav.scp").write_text("".join(f"{file.stem} {file}\n" for file in files))
    (tmp_path / "list/utt2spk").write_text("".join(f"{file.stem} {file.parent.name}\n" for file in files))
    files[5].unlink()
    monkeypatch.setenv("VBE_NISQA", str(tmp_path / "private place/nisqa.tar"))
    run = vbe.evaluate_privacy(tmp_path / "list", settings=vbe.Settings(features="f0"))
    assert files[0].name in run.warnings[0]
    assert run.unavailable["nisqa"].startswith("nisqa.tar is not a file")
    with reading() as connection:
        stored = connection.exec_driver_sql("SELECT * FROM run_details").one()
    for text in (json.dumps(tuple(stored)), vbe.export_run(run.id, "html")[1].decode()):
        assert tmp_path.name not in text
        assert "private place" not in text
