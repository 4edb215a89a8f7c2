"""API keys. A key is long and random, so its SHA-256 is safe to store, and quick to check."""

import hashlib
import re
import secrets

from motherlode.errors import MotherlodeError
from motherlode.store import owners
from motherlode.store.database import Database
from motherlode.store.listing import NotFoundError


def generate() -> str:
    return f"ml_{secrets.token_urlsafe(32)}"


def digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def id_of(key_digest: str) -> str:
    return key_digest[:12]


def create(database: Database, owner: str, name: str) -> tuple[str, str]:
    """A new key's id, and the key itself, which nothing stores."""
    if not re.fullmatch(r"[\w.@+-]{1,100}", owner):
        raise MotherlodeError(
            "An owner's name is up to 100 letters, digits or any of . @ + - _", field="owner"
        )
    key = generate()
    with database.write() as connection:
        owners.add_key(connection, id_of(digest(key)), digest(key), owner, name)
    return id_of(digest(key)), key


def install_first(database: Database, key_digest: str | None) -> None:
    """Add the key that the settings name, unless there has ever been one: once revoked, it stays so."""
    with database.write() as connection:
        if key_digest and not owners.any_key(connection):
            owners.add_key(connection, id_of(key_digest), key_digest, owners.DEFAULT_OWNER, "first key")


def revoke(database: Database, key_id: str) -> None:
    with database.write() as connection:
        if not owners.revoke_key(connection, key_id):
            raise NotFoundError(
                f"There is no key with the id {key_id!r}. `motherlode keys list` shows the ids."
            )


def required(database: Database) -> bool:
    """Whether a key has ever been made, so that revoking the last one locks the service."""
    with database.read() as connection:
        return owners.any_key(connection)


def owner_of(database: Database, key: str | None, may_be_keyless: bool) -> str | None:
    """Whose request this is, or None if it must be refused."""
    with database.read() as connection:
        if key and (owner := owners.key_owner(connection, digest(key))):
            return owner
        return owners.DEFAULT_OWNER if may_be_keyless and not owners.any_key(connection) else None
