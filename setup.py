"""Installs `db/` and `migrations/` inside `vbe`, as users' own projects have such names too."""

from setuptools import find_packages, setup

setup(
    packages=[
        *find_packages(include=["vbe*", "space*"]),
        "vbe.db",
        "vbe.migrations",
        "vbe.migrations.versions",
    ],
    package_dir={"vbe.db": "db", "vbe.migrations": "migrations"},
)
