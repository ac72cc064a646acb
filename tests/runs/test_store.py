import sqlite3

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import vbe
from db import runs as queries
from db.database import Database, NewerSchema
from db.tables import metadata
from tests.made import vectors, vectors_file
from vbe.runs import accounts
from vbe.runs.store import ANYONE, Visitor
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


def test_a_store_from_a_later_release_is_left_alone(tmp_path):
    Database(tmp_path / "a.sqlite")
    with sqlite3.connect(tmp_path / "a.sqlite") as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(NewerSchema):
        Database(tmp_path / "a.sqlite")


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
