import multiprocessing
import os
import shutil
import sqlite3
import threading
import time
from contextlib import closing
from datetime import date, datetime
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from vbe.db.database import Database
from vbe.db.schema import NewerSchema
from vbe.db.tables import metadata

import vbe
from tests.made import vectors, vectors_file
from vbe.cache import Cache
from vbe.db import boards, database, schema
from vbe.db import runs as queries
from vbe.files import replacing
from vbe.jobs.queue import submit
from vbe.jobs.uploads import uploads_folder
from vbe.store import accounts
from vbe.store import database as storage
from vbe.store.runs import ANYONE, HOST, Visitor
from vbe.tracks.evidence import Evidence, Vectors

ANN, BOB = Visitor("ann"), Visitor("bob")
pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture
def add(tmp_path):
    path = vectors_file(tmp_path / "v.npz")
    return lambda name="a run", **filing: vbe.evaluate_embeddings(
        path, name=name, filing=vbe.Filing(**filing)
    )


def test_the_migrations_make_the_tables_that_the_code_expects(tmp_path):
    with Database(tmp_path / "100% new.sqlite").reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        counted = "SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%' ORDER BY name"
        assert connection.scalars(sa.text(counted)).all() == ["jobs", "runs"]  # Alembic does not compare this


def test_a_store_from_a_later_release_is_left_alone(tmp_path):
    store = Database(tmp_path / "a.sqlite")
    with store.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(NewerSchema), store.writing():
        pass
    store.copy_to(tmp_path / "b.sqlite")
    before = (tmp_path / "b.sqlite").read_bytes()
    with pytest.raises(NewerSchema):
        Database(tmp_path / "b.sqlite")
    assert (tmp_path / "b.sqlite").read_bytes() == before


@pytest.fixture
def migrate(home, tmp_path, monkeypatch):
    """Opens the store as a release with one more migration would."""

    def migrate(*lines):
        folder = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
        head = schema._revisions(schema.MIGRATIONS)[-1]
        start = f"from alembic import op\nrevision, down_revision = '9000', '{head}'\ndef upgrade():"
        (folder / "versions/9000_next.py").write_text("\n    ".join([start, *lines]))
        with monkeypatch.context() as patch:
            patch.setattr(schema, "MIGRATIONS", folder)
            with Database(home / "vbe.sqlite").writing() as connection:
                assert connection.exec_driver_sql("PRAGMA foreign_keys").scalar()
                connection.exec_driver_sql(f"UPDATE alembic_version SET version_num = '{head}'")

    return migrate


def test_a_migration_that_rebuilds_a_table_keeps_its_children_and_its_used_ids(add, migrate):
    kept, deleted = add(), add()
    vbe.delete_run(deleted.id)
    migrate(
        "with op.batch_alter_table('runs', table_kwargs={'sqlite_autoincrement': True}) as runs:",
        "    runs.alter_column('headline', nullable=True)",
    )
    assert vbe.recompute_run(kept.id) == kept.metrics
    assert add().id == deleted.id + 1


def test_a_migration_that_orphans_rows_is_undone(add, migrate):
    run = add()
    with pytest.raises(RuntimeError, match="without their runs"):
        migrate("op.execute('DELETE FROM runs')")
    assert vbe.get_run(run.id) == run


def test_a_store_on_a_network_disk_has_no_shared_memory_log(tmp_path, monkeypatch):
    def mode(kind):
        mounts = [("/", "ext4"), (tmp_path.resolve(), kind)]
        found = [SimpleNamespace(mountpoint=point, fstype=name, opts="rw") for point, name in mounts]
        monkeypatch.setattr(psutil, "disk_partitions", lambda all: found)
        store = Database(tmp_path / "a.sqlite")
        with store.writing() as connection:
            mode = connection.exec_driver_sql("PRAGMA journal_mode").scalar()
        store.engine.dispose()
        return mode

    # The last is the file server itself, which must not switch back.
    assert [mode(kind) for kind in ("xfs", "nfs4", "xfs")] == ["wal", "delete", "delete"]


def test_a_writer_waits_past_sqlites_timeout_and_readers_do_not_wait(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.01)
    store = Database(tmp_path / "a.sqlite")

    def write():
        with Database(store.path).writing() as connection:
            connection.exec_driver_sql("INSERT INTO accounts VALUES ('ann', '')")

    def count():
        with Database(store.path).reading() as connection:
            return connection.exec_driver_sql("SELECT count(*) FROM accounts").scalar()

    with store.writing():
        (rival := threading.Thread(target=write)).start()
        time.sleep(0.2)
        assert count() == 0
    rival.join()
    assert count() == 1


def test_a_store_that_another_program_holds_says_so(home, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.01)
    storage.database()
    with closing(sqlite3.connect(home / "vbe.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(vbe.VbeError, match="other program"):
            accounts.add_account("ann")


def test_a_home_that_cannot_be_made_is_one_sentence(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("VBE_HOME", str(tmp_path / "file/home"))
    with pytest.raises(vbe.VbeError, match="VBE_HOME"):
        vbe.list_runs()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_no_connection_crosses_a_fork():
    pool = storage.database().engine
    vbe.list_runs()
    assert pool.pool.checkedin()
    child = multiprocessing.get_context("fork").Process(target=lambda: os._exit(pool.pool.checkedin()))
    child.start()
    child.join()
    assert child.exitcode == 0


def test_the_sqlite_of_older_cluster_systems_is_enough(add, tmp_path, monkeypatch):
    statements = []
    sa.event.listen(
        storage.database().engine, "before_cursor_execute", lambda *call: statements.append(call[2])
    )
    enter(add(public=True), 1.0)
    submit("demo", HOST, name="job")
    vbe.get_board("board")
    assert not [one for one in statements if "RETURNING" in one or "NULLS" in one]
    monkeypatch.setenv("VBE_HOME", str(tmp_path / "other"))
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 7, 17))
    with pytest.raises(vbe.VbeError, match=r"3\.25 or later"):
        vbe.list_runs()


def enter(run, score):
    with storage.writing() as connection:
        if not boards.all_benchmarks(connection):
            frozen = vbe.Benchmark("board", "privacy", "", run.created, False, "", 0.4, "", {}, {})
            boards.insert_benchmark(connection, vars(frozen))
        queries.insert_entry(
            connection, run.id, {"benchmark": "board", "attacker": "", "score": score}, 1, b""
        )


def test_a_score_that_is_not_a_number_does_not_top_the_board(add):
    enter(add("real", public=True), np.float32(1.5))
    enter(add("undefined", public=True), np.nan)
    assert [(entry.name, entry.score) for entry in vbe.get_board("board").entries] == [("real", 1.5)]


def test_numpy_ids_and_odd_text_are_understood(add):
    run = add()
    assert vbe.get_run(np.int64(run.id)) == run
    for odd in ("caf\udce9", "a\0b"):
        assert vbe.list_runs(search=odd) == ([], 0)
        assert accounts.key_holder(odd) is None


def test_a_deleted_run_leaves_no_voiceprint_in_the_files(add, home):
    run, voiceprint = add(), vectors()["embedding"][40].tobytes()

    def holders():
        return [file.name for file in home.glob("vbe.sqlite*") if voiceprint in file.read_bytes()]

    assert holders()
    vbe.delete_run(run.id)
    assert not holders()


def test_the_log_shrinks_after_a_large_run(home):
    with storage.writing() as connection:
        connection.exec_driver_sql("INSERT INTO accounts VALUES ('large', zeroblob(5000000))")
    large = (home / "vbe.sqlite-wal").stat().st_size
    accounts.add_account("ann")
    assert (home / "vbe.sqlite-wal").stat().st_size <= database.KEPT_LOG_BYTES < large


def test_a_home_that_others_can_read_still_keeps_voiceprints_private(tmp_path, monkeypatch):
    monkeypatch.setenv("VBE_HOME", str(tmp_path))
    accounts.add_account("ann")
    private = [*tmp_path.glob("vbe.sqlite*"), Cache("any").folder.parent, uploads_folder()]
    assert [path.stat().st_mode & 0o077 for path in private] == [0] * 5


def test_a_durable_file_has_its_name_flushed_too(tmp_path, monkeypatch):
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.append(os.fstat(descriptor).st_ino))
    with replacing(tmp_path / "file", durable=True) as scratch:
        scratch.touch()
    assert flushed == [(tmp_path / "file").stat().st_ino, tmp_path.stat().st_ino]


def test_embeddings_come_back_exactly_even_in_parts(add, monkeypatch):
    monkeypatch.setattr(queries, "PART_BYTES", 1000)
    stored = vbe.get_evidence(add().id).get(Vectors, "embeddings", "anonymised")
    assert np.array_equal(stored.embedding, vectors()["embedding"])


def test_a_save_that_fails_leaves_nothing(add, monkeypatch):
    def failing(_):
        yield "split.npz", b"x"
        raise MemoryError

    monkeypatch.setattr(Evidence, "files", failing)
    with pytest.raises(MemoryError):
        add()
    assert vbe.list_runs() == ([], 0)


def test_history_is_searched_and_paged(add):
    for name in ("Émile 100%", "second", "third_one"):
        add(name)
    assert [run.name for run in vbe.list_runs(limit=2, offset=1)[0]] == ["second", "Émile 100%"]
    for search, found in (("éMILE", 1), ("%", 1), ("_", 1), ("'; DROP TABLE runs", 0), ("", 3)):
        assert vbe.list_runs(search=search)[1] == found
    assert vbe.list_runs(track="purification")[1] == 0


def test_history_is_found_and_ordered_by_what_it_shows(add):
    made = {
        "mcadams (baseline)": "2026-03-02T23:59Z",
        "v3": "2026-03-03T00:00Z",
        "imported": "2025-12-01T09:30Z",
    }
    for name, created in made.items():
        run_id = add(name).id
        with storage.writing() as connection:
            owner = "ann" if name == "v3" else None
            queries.update(connection, run_id, created=datetime.fromisoformat(created), owner=owner)

    def found(**filters):
        return [run.id for run in vbe.list_runs(**filters)[0]]

    assert found() == [2, 1, 3]
    searches = {
        "baseline MCADAMS": [1],
        "host": [1, 3],
        "2026-03": [2, 1],
        "09:30": [3],
        "#1": [1],
        "3": [2, 3],
    }
    searches |= {"Run 1 · privacy · by the host · 2026-03-02 23:59 UTC": [1], "ann 2025": [], "9" * 30: []}
    assert {search: found(search=search) for search in searches} == searches
    assert found(since="2026-03-03") == [2]
    assert found(since=date(2026, 1, 1), until="2026-03-02") == [1]
    with pytest.raises(vbe.InputError, match="'yesterday' is not a date"):
        found(since="yesterday")


def test_only_the_host_imports(add, tmp_path):
    (tmp_path / "run.zip").write_bytes(vbe.export_run(add().id, "bundle")[1])
    with pytest.raises(vbe.InputError, match="Only the host can import"):
        vbe.import_run(tmp_path / "run.zip", ANN)


def test_a_deleted_runs_id_is_never_reused(add, home):
    first = add().id
    vbe.delete_run(first)
    with sqlite3.connect(home / "vbe.sqlite") as connection:
        assert connection.execute("SELECT count(*) FROM evidence").fetchone() == (0,)
    assert add().id == first + 1


def test_who_may_see_and_change_a_run(add):
    run, other = add(owner="ann").id, add(public=True).id
    changes = [
        lambda visitor: vbe.get_evidence(run, visitor),
        lambda visitor: vbe.export_run(run, "bundle", visitor),
        lambda visitor: vbe.rename_run(run, "mine", visitor),
        lambda visitor: vbe.publish_run(run, False, visitor),
        lambda visitor: vbe.delete_run(run, visitor),
    ]
    views = [
        lambda visitor: vbe.get_run(run, visitor),
        lambda visitor: vbe.get_evidence(run, visitor, embeddings=False),
        lambda visitor: vbe.export_run(run, "csv", visitor),
        lambda visitor: vbe.compare_runs([other, run], visitor),
    ]

    def refused(actions):
        for visitor in (BOB, ANYONE):
            for action in actions:
                with pytest.raises(vbe.NotAllowed):
                    action(visitor)

    refused(changes + views)
    assert [vbe.list_runs(visitor)[1] for visitor in (ANN, BOB, ANYONE)] == [2, 1, 1]
    vbe.publish_run(run, True, ANN)
    refused(changes)
    assert all(view(ANYONE) for view in views)
    assert not vbe.get_evidence(run, ANYONE, embeddings=False).all(Vectors)
    vbe.hide_run(run)
    with pytest.raises(vbe.NotAllowed):
        vbe.hide_run(run, False, ANN)
    refused(views)
    with pytest.raises(vbe.NotAllowed):  # the host's runs have no owner, and neither has a stranger a name
        vbe.delete_run(other, ANYONE)
    for change in changes:
        change(ANN)
    assert vbe.list_runs()[1] == 1


def test_accounts_keep_only_a_hash(home):
    key = accounts.add_account("ann")
    with pytest.raises(vbe.InputError, match="exists"):
        accounts.add_account("ann")
    assert [accounts.key_holder(one) for one in (key, key[:-1], "")] == ["ann", None, None]
    assert not any(key.encode() in file.read_bytes() for file in home.glob("vbe.sqlite*"))
    accounts.remove_account("ann")
    assert accounts.key_holder(key) is None
