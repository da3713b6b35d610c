"""A server's process is ready before its first visitor."""

import subprocess
import sys

from benchmarks.browser import free_port


def test_no_data_frame_library_is_left_for_a_visitor_to_import():
    """scikit-learn looks for these in `sys.modules`, where another visitor's thread could leave half of one."""
    code = (
        "import sys; from ndsviz.app.serving import prepare; prepare();"
        "print({'pandas', 'polars', 'pyarrow'} - set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"set()"


def test_server_opens_its_url_in_the_browser_unless_headless(tmp_path):
    port = free_port()
    code = f"""
import os, webbrowser
from ndsviz.app.serving import serve

def record_url(url):
    print("opened", url, flush=True)
    os._exit(0)

webbrowser.open = record_url
serve(["--server.port={port}", "--server.headless=false"])
"""
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True, timeout=120)
    assert f"opened http://127.0.0.1:{port}/\n" in output
