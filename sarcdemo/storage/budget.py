"""Counts what visitors spend on the owner's API keys, by UTC day."""

from datetime import UTC, datetime

from sqlite_utils import Database, Migrations

from sarcdemo.storage.database import Store

migrations = Migrations("budget")


@migrations()
def spending_by_day(db: Database) -> None:
    db.execute("CREATE TABLE spent (day TEXT PRIMARY KEY, dollars REAL NOT NULL)")


STORE = Store("budget.sqlite", migrations)


def today() -> str:
    return datetime.now(UTC).date().isoformat()


def reserve(day: str, dollars: float, budget: float) -> bool:
    """Count `dollars` as spent if they fit. Calls made at once cannot pass the budget together."""
    with STORE.writing() as db:
        db.execute("INSERT OR IGNORE INTO spent VALUES (?, 0)", [day])
        fitting = "UPDATE spent SET dollars = dollars + :more WHERE day = :day AND dollars + :more <= :budget"
        return db.execute(fitting, {"more": dollars, "day": day, "budget": budget}).rowcount == 1


def settle(day: str, reserved: float, cost: float) -> None:
    """Replace a reservation by what the call really cost."""
    with STORE.writing() as db:
        db.execute("UPDATE spent SET dollars = dollars + ? WHERE day = ?", [cost - reserved, day])
