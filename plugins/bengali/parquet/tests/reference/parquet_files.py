"""Writes parquet files with pandas and pyarrow into the folder that is its argument.

Beside each sound file is `NAME.pixels`, with the bytes of each row. Where those are fewer than an
image has, they repeat across it. Files this wide are slow to write, so each has many variations.
"""

import sys
from datetime import date
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

PIXELS = 137 * 236
NAMES = [str(pixel) for pixel in range(PIXELS)]
CODECS = ["snappy", "none", "gzip", "zstd", "brotli", "lz4"]
TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"]
ENCODINGS = ["dictionary", "PLAIN", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"]
# The last item says whether the column may hold nulls, and so has definition levels.
VARIATIONS = list(product(CODECS, TYPES, ENCODINGS, [True, False]))
PERIOD = 1009
LEAN = {"store_schema": False, "write_statistics": False}

out = Path(sys.argv[1])
rng = np.random.default_rng(0)


def ids(rows):
    return [f"ছবি_{row}" for row in range(rows)]


def column_of_runs(rows, dtype, run_chance):
    """Noise between runs of one value, from a palette whose indices need 0 to 8 bits."""
    palette = rng.permutation(128 if dtype == "int8" else 256)[: 2 ** rng.integers(9)]
    lengths = np.where(rng.random(rows) < run_chance, rng.integers(8, 30, rows), 1)
    return rng.choice(palette, rows).repeat(lengths)[:rows].astype(dtype)


def write_varied(name, rows, variations, id_type, **options):
    """The first pixels each have a variation. Later ones repeat the values in the usual form."""
    variations = dict(zip(NAMES, variations, strict=False))
    usual = ("snappy", "uint8", "dictionary", True)
    values = [column_of_runs(rows, dtype, 0.03) for _, dtype, *_ in variations.values()]
    values += [column_of_runs(rows, "uint8", 1) for _ in range(len(values), PERIOD)]
    np.stack(values, axis=1).astype("uint8").tofile(out / f"{name}.pixels")
    as_bytes = [pa.array(column.astype("uint8")) for column in values]

    fields, arrays = [pa.field("image_id", id_type)], [pa.array(ids(rows), id_type)]
    codecs, encodings, dictionaries = {}, {}, ["image_id"]
    for pixel, column in enumerate(NAMES):
        codecs[column], dtype, encoding, nullable = variations.get(column, usual)
        array = as_bytes[pixel % PERIOD]
        arrays.append(array.cast(dtype) if column in variations else array)
        fields.append(pa.field(column, arrays[-1].type, nullable))
        if encoding == "dictionary":
            dictionaries.append(column)
        else:
            encodings[column] = encoding
    pq.write_table(
        pa.Table.from_arrays(arrays, schema=pa.schema(fields)),
        out / f"{name}.parquet",
        compression=codecs,
        use_dictionary=dictionaries,
        column_encoding=encodings,
        **LEAN | options,
    )


def write_with_pandas():
    pixels = rng.integers(0, 256, (5, PIXELS), dtype="uint8")
    frame = pd.DataFrame(pixels, columns=NAMES)

    kaggle = pd.concat([pd.DataFrame({"image_id": ids(5)}), frame], axis=1)
    kaggle.index = [9, 3, 400, 1, 0]
    kaggle.to_parquet(out / "kaggle.parquet", version="1.0")
    pixels.tofile(out / "kaggle.pixels")

    extras = {"007": 0.5, "+7": -1, "32332": None, "tags": [[1, 2]] * 5, "box": [{"0": 0.5}] * 5}
    shuffled = pd.concat([pd.DataFrame(extras), frame], axis=1).sample(
        frac=1, axis=1, random_state=0
    )
    shuffled.index = pd.Index(ids(5), name="image_id")
    shuffled.to_parquet(out / "shuffled.parquet", compression=None)
    pixels.tofile(out / "shuffled.pixels")


def write_but(name, changes, rows=3, **options):
    """A sound file but for some columns. `None` drops one."""
    blank = pa.array([255] * rows, "uint8")
    columns = {"image_id": pa.array(ids(rows), "string")} | dict.fromkeys(NAMES, blank) | changes
    table = pa.table({name: array for name, array in columns.items() if array is not None})
    pq.write_table(table, out / f"{name}.parquet", **LEAN | options)


def write_faults():
    write_but("missing_pixel", {"32331": None}, rows=0)
    null = pa.array([1, 2, None], "uint8")
    write_but("null", {"70": null, "30000": null}, row_group_size=2)
    write_but("null_v2", {"70": null}, data_page_version="2.0")
    write_but("null_id", {"image_id": pa.array(["a", None, "c"])})
    write_but("binary_id", {"image_id": pa.array([b"a", b"\xff", b"c"])})
    write_but("too_high", {"9": pa.array([255, 256, 0], "int16")})
    write_but("negative", {"9": pa.array([0, 0, -1], "int8")}, use_dictionary=False)
    write_but("huge", {"9": pa.array([2**63, 0, 0], "uint64")}, use_dictionary=False)

    narrow = {
        "missing_id": pa.table({"id": ["a"], "0": [1]}),
        "repeated": pa.table([[1], [2]], names=["5", "5"]),
        "integer_id": pa.table({"image_id": [1]}),
        "float": pa.table({"3": [1.0]}),
        "text": pa.table({"3": ["1"]}),
        "date": pa.table({"3": [date(1970, 1, 2)]}),
        "list": pa.table({"3": [[1]]}),
        "only_nulls": pa.table({"3": [None]}),
        "too_long": pa.table({"0": np.zeros(1_000_001, "uint8")}),
    }
    for name, table in narrow.items():
        pq.write_table(table, out / f"{name}.parquet")


write_with_pandas()
write_faults()
write_but("empty", {}, rows=0)
write_varied("v1", 141, VARIATIONS, pa.string(), row_group_size=70, write_page_checksum=True)
write_varied("v2", 77, VARIATIONS, pa.large_string(), data_page_version="2.0", max_rows_per_page=50)
# Longer than a window, which ends at row 16,400: inside a page of the columns with wider values.
# The fullest dictionaries of 64-bit values overflow, and their columns go on in plain pages.
write_varied(
    "long",
    17_000,
    VARIATIONS[:64],
    pa.string(),
    max_rows_per_page=8200,
    data_page_size=20_000,
    dictionary_pagesize_limit=1030,
)
