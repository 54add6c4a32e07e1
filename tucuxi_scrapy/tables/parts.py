"""A table as a folder of Parquet files, which DuckDB and Spark read as one."""

import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

from arro3.core import RecordBatch

from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.tables.arrow import write_parquet
from tucuxi_scrapy.tables.output import replacing

PART_ROWS = 5_000_000  # and the rest of the batch that reaches them
GROUP_ROWS = 100_000


def check_folder(folder: Path, table: str) -> None:
    """It may hold earlier parts of this table, which will be replaced, and hidden files."""
    if file := next((path for path in (folder, *folder.parents) if path.is_file()), None):
        raise InputError(f"{file} is a file; name a new folder.")
    for path in folder.glob("*"):
        if not (path.name.startswith(".") or _is_part(path, table)):
            raise InputError(
                f"{folder} holds files that are not `{table}`, such as {path.name}; "
                "name a new or empty folder."
            )


@contextmanager
def replacing_parts(batches: Iterator[RecordBatch], folder: Path, table: str) -> Iterator[int]:
    """Writes the parts and gives their number of rows. Earlier parts stay until the block has ended well."""
    check_folder(folder, table)
    written = folder / f".tucuxi-{secrets.token_hex(8)}.part"  # hidden from readers
    count = 0
    try:
        for number, part in groupby(_with_part_numbers(batches), lambda pair: pair[0]):
            with replacing(written / f"{table}-{number:05}.parquet") as file:
                count += write_parquet((batch for _, batch in part), file, GROUP_ROWS)
        yield count
        for path in folder.iterdir():
            if _is_part(path, table):
                path.unlink()
        for path in written.iterdir():
            path.rename(folder / path.name)
    except OSError as error:
        raise TucuxiError(f"Cannot write in {folder} ({error.strerror}); write it elsewhere.") from error
    finally:
        shutil.rmtree(written, ignore_errors=True)


def _is_part(path: Path, table: str) -> bool:
    return bool(re.fullmatch(rf"{table}-[0-9]{{5,}}\.parquet", path.name))


def _with_part_numbers(batches: Iterator[RecordBatch]) -> Iterator[tuple[int, RecordBatch]]:
    rows = 0
    for batch in batches:
        yield rows // PART_ROWS, batch
        rows += batch.num_rows
