"""A table as a folder of Parquet files, which DuckDB and Spark read as one."""

import re
import secrets
import shutil
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path

from arro3.core import RecordBatch

from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.tables.arrow import column_batches, write_parquet
from tucuxi_scrapy.tables.cells import ColumnBatches
from tucuxi_scrapy.tables.output import replacing

PART_ROWS = 5_000_000  # and the rest of the batch that reaches them

_PART_NAME = re.compile(r"part-[0-9]{5,}\.parquet")


def check_folder(folder: Path) -> None:
    """It may hold the parts of an earlier export, which will be replaced, and nothing else."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a new folder.")
    if other := next((path for path in folder.glob("*") if not _is_part(path)), None):
        raise InputError(f"{folder} holds other files, such as {other.name}; name a new or empty folder.")


def write_parts(rows: ColumnBatches, folder: Path, columns: Mapping[str, type]) -> int:
    """Returns the number of rows. Earlier parts stay until all the new ones are written."""
    check_folder(folder)
    written = folder / f".tucuxi-{secrets.token_hex(8)}.part"  # hidden from readers
    count = 0
    try:
        numbered = _with_part_numbers(column_batches(rows.batches, columns))
        for number, part in groupby(numbered, lambda pair: pair[0]):
            with replacing(written / f"part-{number:05}.parquet") as file:
                count += write_parquet((batch for _, batch in part), file)
        for path in folder.iterdir():
            if _PART_NAME.fullmatch(path.name):
                path.unlink()
        for path in written.iterdir():
            path.rename(folder / path.name)
    except OSError as error:
        raise TucuxiError(f"Cannot write in {folder} ({error.strerror}); write it elsewhere.") from error
    finally:
        shutil.rmtree(written, ignore_errors=True)
    return count


def _is_part(path: Path) -> bool:
    """Or a hidden file, which readers pass over."""
    return path.name.startswith(".") or bool(_PART_NAME.fullmatch(path.name))


def _with_part_numbers(batches: Iterator[RecordBatch]) -> Iterator[tuple[int, RecordBatch]]:
    rows = 0
    for batch in batches:
        yield rows // PART_ROWS, batch
        rows += batch.num_rows
