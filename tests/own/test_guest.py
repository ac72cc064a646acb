"""vbe inside someone else's project and process."""

import ast
import re
import shutil
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import vbe
from tests.made import vectors, vectors_file, voices

ROOT = Path(__file__).parents[2]


def test_an_installed_copy_works_beside_the_users_db_and_migrations(cold_home, tmp_path):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "tests", "*.egg-info")
    )
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation", "--no-compile"]
    subprocess.run([*pip, "--target", tmp_path / "site", source], check=True, capture_output=True)
    assert {path.name for path in (tmp_path / "site").iterdir() if "." not in path.name} == {
        "bin",
        "vbe",
        "space",
    }

    for folder in ("vbe", "space"):
        kept = [file for file in (source / folder).rglob("*.*") if "__pycache__" not in file.parts]
        assert [file for file in kept if not (tmp_path / "site" / file.relative_to(source)).exists()] == []

    (tmp_path / "project/migrations").mkdir(parents=True)
    for name in ("db.py", "migrations/__init__.py"):
        (tmp_path / "project" / name).write_text("mine = True")
    vectors_file(tmp_path / "project/v.npz")
    for place in (tmp_path / "site", ROOT):
        script = f"""
import sys; sys.path.insert(1, {str(place)!r})
import db, vbe
assert vbe.evaluate_embeddings("v.npz").id and vbe.db.tables.__file__.startswith({str(place)!r})
import migrations
assert db.mine and migrations.mine
"""
        subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path / "project")


@pytest.mark.parametrize("imported", ["before", "after"])
def test_torch_is_left_as_it_was(cold_home, tmp_path, imported):
    setup = "import torch; torch.set_num_threads(3); torch.set_float32_matmul_precision('high')"
    setup += "; torch.manual_seed(1)"
    work = f"""
vbe.write_baseline("protect", {str(voices(tmp_path / "speech", 2, 2))!r}, {str(tmp_path / "out")!r})
vbe.evaluate_privacy({str(tmp_path / "out")!r}, settings=vbe.Settings(features="dvector", utility="none"))
"""

    def settings_after(work):
        script = f"""
import concurrent.futures, vbe
{setup if imported == "before" else ""}
{work}
import torch
print(torch.get_num_threads(), concurrent.futures.ThreadPoolExecutor().submit(torch.get_num_threads).result())
print(torch.get_float32_matmul_precision())
print(torch.backends.cuda.matmul.allow_tf32, torch.backends.cudnn.allow_tf32)
print({"torch.rand(1)" if imported == "before" else ""})
"""
        return subprocess.check_output([sys.executable, "-c", script], text=True)

    assert settings_after(work) == settings_after("")


def test_a_run_that_is_not_stored_touches_no_disk(cold_home, tmp_path):
    run = vbe.evaluate_embeddings(vectors(), store=False)
    assert not cold_home.exists()
    stored = vbe.evaluate_embeddings(vectors_file(tmp_path / "v.npz"))
    assert (run.id, run.metrics, run.headline) == (0, stored.metrics, stored.headline)


def test_whatever_is_imported_is_declared():
    def plain(name):
        return name.lower().replace("_", "-")

    lines = (ROOT / "requirements.txt").read_text() + (ROOT / "pyproject.toml").read_text()
    declared = {plain(name) for name in re.findall(r'(?:^|")([\w-]+)', lines, re.MULTILINE)}
    files = [
        file for folder in ("vbe", "db", "space", "migrations") for file in (ROOT / folder).rglob("*.py")
    ]
    imported = set()
    for node in (
        node for file in files if "sample" not in file.parts for node in ast.walk(ast.parse(file.read_text()))
    ):
        if isinstance(node, ast.Import):
            imported |= {alias.name.split(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            imported.add(node.module.split(".")[0])
    providers = packages_distributions() | {"distributed": ["dask"]}
    outside = imported - {"vbe", "db", "space", *sys.stdlib_module_names}
    assert [name for name in outside if not declared & set(map(plain, providers.get(name, [name])))] == []
