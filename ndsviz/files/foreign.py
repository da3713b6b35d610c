"""Formats that are not read, so that they can be refused by name."""

import re

from ndsviz.errors import Problem

_BINARY = {
    "a PDF": rb"%PDF-",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "Feather or Arrow": rb"ARROW1\0|FEA1\0",
    "ORC": rb"ORC[\x00-\x08\n\x11]",
    "Avro": rb"Obj\x01",
    "an SQLite database": rb"SQLite format 3\0",
    "a DuckDB database": rb".{8}DUCK.\0",
    "HDF5": rb"\x89HDF",
    "a NumPy array": rb"\x93NUMPY",
    "a pickle": rb"\x80[\x02-\x05]",
    "a MATLAB file": rb"MATLAB \d\.\d MAT",
    "an R data file": rb"RD[XA]\d\n|X\n\0\0\0",
    "a Stata file": rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0",
    "an SPSS file": rb"\$FL[23]@",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "a bzip2 archive": rb"BZh\d1AY",
    "an xz archive": rb"\xfd7zXZ",
    "a Zstandard archive": rb"\x28\xb5\x2f\xfd",
    "a 7-Zip archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
    "a tar archive": rb".{257}ustar[\0 ]",
    "Parquet, Excel or another archive inside an archive": rb"PAR1|PK\x03\x04|\xd0\xcf\x11\xe0|\x1f\x8b",
}
_TEXT = {
    "JSON or JSON Lines": r"\s*(\{\s*[\"'}]|\[\s*[\[{]|\[\s*\n)",
    "XML or HTML": r"\s*<([?!]|html|table|[\w:]++[^<>]*+>\s*+<)",
    "ARFF or KEEL": r"\s*+(%[^\r\n]*+\s*+)*+@relation\b",
    "LIBSVM": r"\s*+(#[^\r\n]*+\s*+)*+[-+\d.,]++(\s+qid:\d+)?([ \t]+(?!0\d)\d+:[-+\d.e]++)++\s*?[\r\n#]",
}
FORMATS = "Use CSV or other delimited text, Excel or Parquet."


def refuse(head: bytes | str) -> None:
    """Given a file's first bytes, and again once they are text."""
    if isinstance(head, bytes):
        names = [name for name, pattern in _BINARY.items() if re.match(pattern, head, re.DOTALL)]
    else:
        names = [name for name, pattern in _TEXT.items() if re.match(pattern, head, re.IGNORECASE)]
    if names:
        raise Problem(f"This looks like {names[0]}, which is not read. {FORMATS}")
