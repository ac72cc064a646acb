"""Looking after an installation: its models, its cache and its accounts."""

import shutil

import typer

from vbe.cli import options

app = typer.Typer()
accounts = typer.Typer(help="Accounts for a public server.", no_args_is_help=True)


@app.command()
def models(as_json: options.Json = False) -> None:
    """Which models are here, and how to get the rest."""
    from vbe.cli import console
    from vbe.features.registry import feature_weights
    from vbe.report.table import Table
    from vbe.utility.nisqa import Nisqa
    from vbe.utility.whisper import Whisper

    weights = feature_weights() | {"whisper": Whisper.weights, "nisqa": Nisqa.weights}
    found = {
        name: {"present": w.present(), "source": w.source, "licence": w.licence, "how_to_get": w.how_to_get}
        for name, w in weights.items()
    }
    if as_json:
        console.print_json(found)
        return
    rows = [
        [name, w.source, w.licence, "here" if found[name]["present"] else f"missing: {w.how_to_get}"]
        for name, w in weights.items()
    ]
    note = "To use a copy of your own: --features NAME=FOLDER, --whisper FOLDER, --nisqa FILE."
    console.print_tables(
        [Table("Models", ["Model", "Source", "Licence", "State"], rows, note, 4, explain_rows=False)]
    )


@app.command()
def clear_cache() -> None:
    """Delete cached embeddings, transcripts and scores. Stored runs and models stay."""
    from vbe.home import home

    if (cache := home() / "cache").exists():
        shutil.rmtree(cache)


@accounts.command()
def add(name: str) -> None:
    """Make an account. Its key is shown only now."""
    from vbe.store.accounts import add_account

    print(add_account(name))


@accounts.command()
def remove(name: str) -> None:
    """Remove an account. Its runs stay."""
    from vbe.store.accounts import remove_account

    remove_account(name)


@accounts.command("list")
def list_all() -> None:
    """The accounts' names."""
    from vbe.store.accounts import list_accounts

    for name in list_accounts():
        print(name)
