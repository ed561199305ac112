"""Remake the example reports: the default run's pages, without the folders beside them."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bs4 import BeautifulSoup

HERE = Path(__file__).resolve().parent

with TemporaryDirectory() as out:
    subprocess.run([sys.executable, "-m", "dementia_kit", "report", "--out", out], check=True)
    for path in Path(out).glob("*.html"):
        page = BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
        for links in page.select("#files, p.files, a[href$='.docx']"):  # they lead to the folders
            if (before := links.previous_sibling) and isinstance(before, str):
                before.replace_with(before.removesuffix(" · "))
            links.decompose()
        (HERE / path.name).write_text(str(page), encoding="utf-8")
