"""forge.py INSTR FOLDER SEED COUNT: fuzzes the reader of tables.

Each case changes some cells or bytes of one table, and then makes the checksums right as the manual
describes them. The command may refuse or repair the result. It must not crash or hang.
"""

import io
import random
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]

Rows = list[dict[str, Any]]

ODD_VALUES: dict[str, list[Any]] = {
    "int64": [0, 1, -1, 2**31, 2**32, 2**62, 2**63 - 1, -(2**63)],
    "double": [0.0, -1.0, 1e29, 1e300, float("inf"), float("nan")],
    "bool": [False, True],
    "string": [
        "",
        "root",
        "Root",
        "../x",
        "[1e29,0]",
        "[NaN]",
        '{"a":',
        '{"Size":-1,"b":"\\ud800"}',
    ],
}
COMMANDS = [
    "summary {}",
    "summary {} --from 0.001 --to 3",
    "view {} -o {}.html",
    "convert {} {}.trace",
    "convert {} {}.pftrace --container *1",
    "convert {} {}.parquet",
]


def encode(rows: Rows, schema: pa.Schema, metadata: dict[str, str]) -> bytes:
    out = io.BytesIO()
    with pq.ParquetWriter(out, schema, compression="zstd", store_schema=False) as writer:
        writer.write_table(pa.Table.from_pylist(rows, schema))
        writer.add_key_value_metadata(metadata)
    return out.getvalue()


def change_cells(rows: Rows, schema: pa.Schema, rng: random.Random) -> None:
    for _ in range(rng.randint(1, 4)):
        field = rng.choice(list(schema))
        others = [rng.choice(rows)[field.name], *([None] if field.nullable else [])]
        rng.choice(rows)[field.name] = rng.choice(rng.choice([ODD_VALUES[str(field.type)], others]))


def forge(folder: Path, rng: random.Random) -> None:
    index_file = folder / "row_groups/part-0.parquet"
    index = pq.read_table(index_file)
    groups: Rows = index.to_pylist()
    group = rng.choice([it for it in groups for _ in range(4 if it["first_container"] else 1)])
    file = folder / group["folder"] / group["file"]
    table = pq.read_table(file)
    rows: Rows = table.to_pylist()
    kind = rng.choice(["cells", "cells", "cells", "bytes", "bytes", "index"])
    if kind == "cells":
        change_cells(rows, table.schema, rng)
    data = bytearray(file.read_bytes() if kind == "bytes" else encode(rows, table.schema, {}))
    footer = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    for _ in range(rng.randint(1, 3) if kind == "bytes" else 0):
        data[rng.randrange(len(data))] = rng.randrange(256)
    file.write_bytes(data)
    group.update(bytes=footer - 4, crc32=zlib.crc32(data[4:footer]))
    group.update(footer_byte=footer, footer_crc32=zlib.crc32(data[footer:]))
    if kind == "index":
        change_cells(groups, index.schema, rng)
    blank = encode(groups, index.schema, {"instr.version": "1", "instr.crc32": "00000000"})
    before, _, after = blank.rpartition(b"00000000")
    index_file.write_bytes(before + b"%08x" % zlib.crc32(blank) + after)


def main(instr: str, original: str, seed: str, count: str) -> None:
    accepted = crashed = 0
    for case in range(int(seed), int(seed) + int(count)):
        rng = random.Random(case)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(shutil.copytree(original, Path(scratch, "forged")))
            forge(folder, rng)
            words = [word.format(folder) for word in rng.choice(COMMANDS).split()]
            result = subprocess.run([instr, *words], capture_output=True, timeout=300, check=False)
            accepted += result.returncode == 0
            if result.returncode not in (0, 1) or b"panicked" in result.stderr:
                crashed += 1
                print(f"case {case}, {words[0]}: {result.stderr.decode()[:300]}", file=sys.stderr)
    print(accepted)
    sys.exit(crashed > 0)


main(*sys.argv[1:])
