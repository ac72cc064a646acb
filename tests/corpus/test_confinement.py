import contextlib
import gzip
import io
import shutil
import tarfile
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vbe.corpus.archives import unpack
from vbe.corpus.reading import open_speech
from vbe.errors import InputError
from vbe.limits import PUBLIC

SMALL = replace(PUBLIC, unpacked_bytes=2**20, files=20)


@pytest.fixture(autouse=True)
def scratch(tmp_path_factory, monkeypatch):
    """Whatever happens, nothing unpacked stays behind."""
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield
    assert not list(folder.iterdir())


def tar(path, members):
    """Each member is its bytes, or a type and what it links to."""
    with tarfile.open(path, "w:gz") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, tuple):
                (info.type, info.linkname), content = content, b""
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return path


def zipped(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_reads_like_its_folder(tmp_path, write, read, refusal, kind):
    folder = write(tmp_path / "speech", "zoë/1.wav bo/1.wav", {"text": "bo/1 hello"})
    archive = tmp_path / shutil.make_archive(tmp_path / "packed", kind, tmp_path, "speech")
    with open_speech({"folder": folder, "archive": archive}, limits=PUBLIC) as corpora:
        a, b = ([(u.id, u.speaker, u.text, u.digest) for u in c.utterances] for c in corpora.values())
        assert (a, len(b)) == (b, 2)
    whole = archive.read_bytes()
    archive.write_bytes(whole[: len(whole) // 2])
    assert "cannot be unpacked" in refusal(read, archive)


@pytest.mark.parametrize("pack", [tar, zipped])
@pytest.mark.parametrize("name", ["../out.wav", "a/../../out.wav", "{}/out.wav", "..\\out.wav", "C:/out.wav"])
def test_members_cannot_escape(tmp_path, read, refusal, pack, name):
    archive = pack(tmp_path / ("a.tgz" if pack is tar else "a.zip"), {name.format(tmp_path): b"x"})
    assert "outside its folder" in refusal(read, archive)
    assert list(tmp_path.iterdir()) == [archive]


@given(
    st.lists(
        st.lists(st.sampled_from(["..", ".", "", "a", "b", "\\", "c:"]), max_size=5).map("/".join), max_size=4
    )
)
def test_no_names_write_outside(tmp_path_factory, names):
    folder = tmp_path_factory.mktemp("names")
    (inner := folder / "1/2/3/4/5/6").mkdir(parents=True)
    archive = tar(folder / "a.tgz", dict.fromkeys(names, b"x"))
    with contextlib.suppress(InputError):
        unpack(archive, inner, "a.tgz", SMALL)
    assert [path for path in folder.rglob("*") if path.is_file() and inner not in path.parents] == [archive]


@pytest.mark.parametrize("kind", [tarfile.SYMTYPE, tarfile.LNKTYPE])
def test_links_reach_only_members(tmp_path, write, read, refusal, kind):
    secret = write(tmp_path, "secret.wav") / "secret.wav"
    for target in str(secret), f"../../{tmp_path.name}/secret.wav":
        assert "is a link" in refusal(read, tar(tmp_path / "a.tgz", {"ann_1.wav": (kind, target)}))
    members = {"ann_1.wav": (kind, "blob"), "blob": secret.read_bytes(), "pipe.wav": (tarfile.FIFOTYPE, "")}
    assert read(tar(tmp_path / "a.tgz", members)).speakers == ["ann"]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda to: zipped(to / "a.zip", {"a.wav": bytes(2**21)}), "unpacks to more"),
        (lambda to: tar(to / "a.tgz", {"a.wav": bytes(2**21)}), "unpacks to more"),
        (
            lambda to: tar(to / "a.tgz", {"a": bytes(2**19), **dict.fromkeys("bc", (b"1", "a"))}),
            "unpacks to more",
        ),
        (lambda to: zipped(to / "a.zip", {f"{i}.wav": b"" for i in range(21)}), "limit of 20 files"),
        (
            lambda to: zipped(to / "a.zip", {f"{i}{'a' * 60_000}": b"" for i in range(99)}),
            "limit of 20 files",
        ),
        (
            lambda to: tar(to / "a.tgz", {f"{i}": (tarfile.DIRTYPE, "") for i in range(21)}),
            "limit of 20 files",
        ),
        (lambda to: tar(to / "a.tgz", {"a" * 2**21: b""}), "oversized header"),
        (lambda to: tar(to / "a.tgz", {"a.wav": b"1", "./a.wav": b"2"}), "twice"),
        (lambda to: tar(to / "a.tgz", {"a": b"1", "a/b.wav": b"2"}), "cannot be unpacked"),
        (lambda to: zipped(to / "a.zip", {"a.wav": b"x"}, zipfile.ZIP_BZIP2), "Deflate"),
    ],
)
def test_archives_past_the_limits(tmp_path, read, refusal, make, cause):
    message = refusal(read, make(tmp_path), limits=SMALL)
    assert cause in message
    assert message.startswith("a.")


def test_a_tar_that_ends_between_members_is_refused(tmp_path, read, refusal):
    whole = gzip.decompress(tar(tmp_path / "a.tgz", {"a.wav": b"1", "b.wav": b"2"}).read_bytes())
    (tmp_path / "a.tar").write_bytes(whole[:1024])
    assert "cut short" in refusal(read, tmp_path / "a.tar")


def test_an_archive_does_not_find_audio_in_the_temporary_folder(tmp_path, write, read, refusal):
    stray = write(Path(tempfile.gettempdir()), "stray.wav") / "stray.wav"
    assert "not found" in refusal(read, zipped(tmp_path / "a.zip", {"m.csv": "path,speaker\nstray.wav,ann"}))
    stray.unlink()


def test_too_many_files_in_a_folder(tmp_path, write, read, refusal):
    assert "limit of 20" in refusal(
        read, write(tmp_path, lists={f"{i}.wav": "" for i in range(21)}), limits=SMALL
    )


@pytest.mark.parametrize("path", ["{}/secret.wav", "../secret.wav", "secret.wav"])
@pytest.mark.parametrize(
    "lists", [{"wav.scp": "u {}", "utt2spk": "u ann"}, {"m.csv": "path,speaker\n{},ann"}]
)
def test_confined_lists_do_not_reach_outside(tmp_path, write, read, refusal, path, lists):
    write(tmp_path, "secret.wav")
    upload = write(
        tmp_path / "upload", lists={k: text.format(path.format(tmp_path)) for k, text in lists.items()}
    )
    assert read(upload).speakers == ["ann"]
    message = refusal(read, upload, limits=PUBLIC)
    (tmp_path / "secret.wav").unlink()
    assert refusal(read, upload, limits=PUBLIC) == message  # it does not tell whether the file exists
    assert str(upload) not in message


def test_a_confined_manifest_does_not_reach_its_neighbours(tmp_path, write, read, refusal):
    write(tmp_path, "secret.wav", {"m.csv": "path,speaker\nsecret.wav,ann"})
    assert "not found" in refusal(read, tmp_path / "m.csv", limits=PUBLIC)


@pytest.mark.parametrize(("link", "target"), [("ann_1.wav", "secret/ann_1.wav"), ("ann", "secret")])
def test_confined_links_do_not_reach_outside(tmp_path, write, read, refusal, link, target):
    write(tmp_path, "secret/ann_1.wav")
    (tmp_path / "upload").mkdir()
    (tmp_path / "upload" / link).symlink_to(tmp_path / target)
    assert read(tmp_path / "upload").speakers == ["ann"]
    assert refusal(read, tmp_path / "upload", limits=PUBLIC).startswith(f"upload/{link} is a link")
