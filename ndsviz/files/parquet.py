"""Parquet: reading it, and adding a column to it.

A file's own sizes are those of its encoded columns. A few long texts, repeated, take a thousand times as much memory.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ndsviz.errors import Problem
from ndsviz.files import opening
from ndsviz.files.addition import Addition, Block
from ndsviz.words import quoted

_FEW_ROWS = 256  # at a time, where nothing tells how large a row is
_GROUP_ROWS, _GROUP_BYTES = 2**17, 2**25
_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise Problem("The Parquet file does not fit in memory. Leave out the columns with long texts.") from None
    except (pa.ArrowException, OSError) as error:
        raise Problem(f"The Parquet file is damaged, or of a kind that is not read: {error}") from None


def _open(stream: BinaryIO, unit: str = "us", **options: Any) -> pq.ParquetFile:
    """`unit` is for INT96 timestamps, as Spark writes them. Nanoseconds end in the year 2262."""
    return pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False, coerce_int96_timestamp_unit=unit, **options)


def _is_plain(kind: pa.DataType) -> bool:
    return not (pa.types.is_nested(kind) or "binary" in str(kind) or "extension" in str(kind))


class Reader:
    def __init__(self, stream: BinaryIO, size: int) -> None:
        self._size = size
        with _reading():
            self._stream, self._file = stream, _open(stream)
        facts = self._file.metadata
        opening.require_size(facts.num_rows, facts.num_columns)
        groups = [facts.row_group(at) for at in range(facts.num_row_groups)]
        opening.require_unpacked(sum(group.total_byte_size for group in groups))
        texts = [at for at, leaf in enumerate(self._file.schema) if leaf.physical_type == "BYTE_ARRAY"]
        self._chunks = [group.column(at) for group in groups for at in texts]
        self.names = [field.name for field in self._file.schema_arrow if _is_plain(field.type)]
        self.skipped = [name for name in self._file.schema_arrow.names if name not in self.names]
        if len(set(self.names)) < len(self.names):
            raise Problem(f"Two columns are named {quoted(max(self.names, key=self.names.count))}. Rename one.")
        sizes = (chunk.total_uncompressed_size for chunk in self._chunks if chunk.path_in_schema in self.names)
        opening.require_texts(sum(sizes), size)
        has_int96 = any(leaf.physical_type == "INT96" for leaf in self._file.schema)
        if has_int96 and _SPARK_SCHEMA not in (facts.metadata or {}):  # Spark writes no more than microseconds
            with _reading():
                has_nanoseconds, has_far_years = _scan_int96(stream)
                if has_nanoseconds and not has_far_years:
                    self._file = _open(stream, "ns")

    def cells(self, name: str) -> pa.Array:
        """Texts come as a dictionary."""
        chunks = [chunk for chunk in self._chunks if chunk.path_in_schema == name]
        with _reading():
            if any(encoding.startswith("DELTA") for chunk in chunks for encoding in chunk.encodings):
                return self._encoded_here(name)
            file = _open(self._stream, metadata=self._file.metadata, read_dictionary=[name]) if chunks else self._file
            return file.read([name])[name].combine_chunks()

    def _encoded_here(self, name: str) -> pa.Array:
        """Arrow cannot read these encodings as a dictionary."""
        parts, size = [], 0
        for batch in _gathered(self._file.iter_batches(_FEW_ROWS, columns=[name], use_threads=False)):
            parts.append(batch[name].dictionary_encode())
            opening.require_texts(size := size + parts[-1].dictionary.nbytes, self._size)
        return pa.concat_arrays(parts) if parts else pa.nulls(0)


def _gathered(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Small batches, joined into ones of bounded size."""
    parts, rows, size = [], 0, 0
    with _reading():
        for batch in batches:
            parts.append(batch)
            rows, size = rows + len(batch), size + batch.get_total_buffer_size()
            if rows >= _GROUP_ROWS or size >= _GROUP_BYTES:
                yield pa.concat_batches(parts)
                parts, rows, size = [], 0, 0
        if parts:
            yield pa.concat_batches(parts)


def copy_with_column(source: BinaryIO, target: BinaryIO, addition: Addition) -> str:
    with _reading():
        file = _open(source, _int96_unit(source))
    leaves, done = list(file.schema), 0
    names, new = addition.resolve(file.schema_arrow.names)
    for name in names:
        if file.schema_arrow.names.count(name) > 1:
            raise Problem(f"Two columns are named {quoted(name)}. Rename one.")
        if not _is_plain(kind := file.schema_arrow.field(name).type):
            raise Problem(f"{quoted(name)} holds {quoted(kind)}, not one number in each row.")
    unbounded = any("BYTE_ARRAY" in leaf.physical_type or leaf.max_repetition_level for leaf in leaves)
    batches = file.iter_batches(_FEW_ROWS if unbounded else _GROUP_ROWS // len(leaves) + 1, use_threads=False)

    def where(at: int) -> str:
        return f"row {done + at + 1:,}"

    with pq.ParquetWriter(target, _schema_with(file.schema_arrow, new), **_same_types(leaves)) as writer:
        for batch in _gathered(batches):
            values = addition.compute(Block([batch[name] for name in names], None, where))
            writer.write_batch(batch.append_column(new, pa.array(values, from_pandas=True)))
            done += len(batch)
    return new


def _scan_int96(stream: BinaryIO) -> tuple[bool, bool]:
    """Return whether any INT96 timestamp has nanoseconds, and whether any is outside the range of that unit."""
    coarse, fine = _open(stream), _open(stream, "ns")
    names = [leaf.path for leaf in coarse.schema if leaf.physical_type == "INT96" and leaf.path == leaf.name]
    nanoseconds = far = False
    for name in names:
        for pair in zip(coarse.iter_batches(columns=[name]), fine.iter_batches(columns=[name]), strict=True):
            micro, nano = (batch[name].drop_null().cast(pa.int64()).to_numpy() for batch in pair)
            nanoseconds |= bool((micro * 1000 != nano).any())  # both overflow alike
            far |= bool((np.abs(micro) > 2**63 // 1000).any())
    return nanoseconds, far


def _int96_unit(stream: BinaryIO) -> str:
    """Microseconds, which hold any year, unless a timestamp has nanoseconds."""
    nanoseconds, far = _scan_int96(stream)
    if nanoseconds and far:
        raise Problem("The INT96 timestamps have both nanoseconds and far years, so a copy would change them.")
    return "ns" if nanoseconds else "us"


def _same_types(leaves: list[pq.ColumnSchema]) -> dict[str, bool]:
    int96 = any(leaf.physical_type == "INT96" for leaf in leaves)
    if int96 and any(leaf.logical_type.type == "TIMESTAMP" for leaf in leaves):
        raise Problem("The file has INT96 and INT64 timestamps, and a copy would change one kind. Save them alike.")
    whole = any(leaf.logical_type.type == "DECIMAL" and leaf.physical_type.startswith("INT") for leaf in leaves)
    return {"use_deprecated_int96_timestamps": int96, "store_decimal_as_integer": whole}


def _schema_with(schema: pa.Schema, name: str) -> pa.Schema:
    """Spark trusts its own copy of the schema, and would not see a column that is missing from it."""
    metadata = dict(schema.metadata or {})
    if _SPARK_SCHEMA in metadata:
        copy = json.loads(metadata[_SPARK_SCHEMA])
        copy["fields"].append({"name": name, "type": "double", "nullable": True, "metadata": {}})
        metadata[_SPARK_SCHEMA] = json.dumps(copy)
    return schema.append(pa.field(name, pa.float64())).with_metadata(metadata)
