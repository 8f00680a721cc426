import os
import sqlite3
from pathlib import Path


def connect():
    folder = Path(os.environ.get("TALLY_HOME", Path.home() / ".tally"))
    folder.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(folder / "calls.db", isolation_level=None)
    database.execute("create table if not exists calls(session, tool)")
    return database
