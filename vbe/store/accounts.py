"""Accounts for a public server. The host makes a key, and gives it to its holder."""

import hashlib
import re
import secrets

from vbe.db import accounts as queries
from vbe.errors import InputError
from vbe.store.database import deleting, reading, writing
from vbe.store.runs import HOST, Visitor, require_host

KEY_PREFIX = "vbe_"


def add_account(name: str, visitor: Visitor = HOST) -> str:
    """Return the new account's key. Only its hash is kept."""
    require_host(visitor, "add an account")
    if not re.fullmatch(r"[\w.-]{1,40}", name):
        raise InputError("An account's name takes 1 to 40 letters, digits, dots, dashes or underscores.")
    key = KEY_PREFIX + secrets.token_urlsafe(24)
    with writing() as connection:
        if name in queries.names(connection):
            raise InputError(f"The account {name} exists: to replace its key, remove it and add it again.")
        queries.add(connection, name, _hash(key))
    return key


def remove_account(name: str, visitor: Visitor = HOST) -> None:
    require_host(visitor, "remove an account")
    with deleting() as connection:
        if not queries.remove(connection, name):
            raise InputError(f"There is no account called {name}.")


def list_accounts(visitor: Visitor = HOST) -> list[str]:
    require_host(visitor, "list the accounts")
    with reading() as connection:
        return queries.names(connection)


def key_holder(key: str) -> str | None:
    with reading() as connection:
        return queries.holder(connection, _hash(key.strip()))


def _hash(key: str) -> str:
    """Keys are long and random, so a fast hash is enough."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()
