"""Reads a query's result from another database."""

import os
from pathlib import Path

import numpy as np
import sqlalchemy
from sqlalchemy.exc import ArgumentError, DBAPIError

from apps.core.errors import Refusal
from apps.intake import limits
from apps.intake.models import Source
from apps.intake.sheets import Sheet, tidy_header
from apps.intake.typed_cells import Columns

ROWS_AT_ONCE = 10_000
DRIVERS = {
    **dict.fromkeys(("postgres", "postgresql"), "postgresql+psycopg2"),
    "oracle": "oracle+oracledb",
}


def _engine(variable: str) -> sqlalchemy.Engine:
    if not (address := os.environ.get(variable)):
        raise Refusal(f"{variable} is not set where this job ran. Set it to the database's URL.")
    try:
        url = sqlalchemy.make_url(address)
        url = url.set(drivername=DRIVERS.get(url.drivername, url.drivername))
        if url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file():
            raise Refusal(f"{variable} names a SQLite file that does not exist.")
        patience = {"connect_timeout": 10} if url.get_backend_name() == "postgresql" else {}
        return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool, connect_args=patience)
    except (ArgumentError, ValueError):  # its message would quote the password
        raise Refusal(
            f"{variable} is not a database URL, such as postgresql://user:password@host/name."
        ) from None
    except ModuleNotFoundError as error:
        raise Refusal(
            f"That database needs the package {error.name}, which is not installed."
        ) from None


def read_query(source: Source) -> Sheet:
    engine = _engine(source.variable)
    read_only = "PRAGMA query_only = ON" if engine.name == "sqlite" else "SET TRANSACTION READ ONLY"
    try:
        with engine.connect() as connection:  # leaving it rolls back
            connection.exec_driver_sql(read_only)
            streaming = connection.execution_options(yield_per=ROWS_AT_ONCE, no_parameters=True)
            result = streaming.exec_driver_sql(source.query)
            headers = list(map(tidy_header, result.keys()))
            columns = Columns(source.name, len(headers), limits.UNZIPPED_BYTES)
            for rows in result.partitions(ROWS_AT_ONCE):
                columns.add_rows(rows)
    except DBAPIError as error:
        cause = str(error.orig).strip().partition("\n")[0]
        raise Refusal(f"{source.name}: the database said: {cause}") from None
    return Sheet(
        source.name, headers, columns.cells(), np.arange(columns.rows) + 1, {"format": "query"}
    )
