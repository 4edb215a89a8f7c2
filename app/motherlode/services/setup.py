"""Making a database fit to serve from."""

from motherlode.errors import MotherlodeError
from motherlode.services import keys
from motherlode.settings import Settings
from motherlode.store.database import Database, UnavailableError
from motherlode.store.schema import migrate


def prepare(database: Database, settings: Settings) -> None:
    try:
        migrate(database)
        keys.install_first(database, settings.first_key_digest)
    except UnavailableError as failure:
        cause = getattr(failure.__cause__, "orig", failure)
        raise MotherlodeError(f"The database at {database.engine.url} cannot be used: {cause}") from None
