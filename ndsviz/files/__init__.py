"""Reading files as people save them: bytes, then a layout, then typed columns."""
