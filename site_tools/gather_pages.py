"""Puts the manual and the API reference into build/site-pages, from which MkDocs builds the site."""

import shutil
from pathlib import Path

from api_pages import api_pages
from manual_pages import ROOT, manual_pages

if __name__ == "__main__":
    pages = manual_pages() | {"api" / place: text.encode() for place, text in api_pages().items()}
    pages[Path("style.css")] = Path(__file__).with_name("style.css").read_bytes()
    folder = ROOT / "build/site-pages"
    shutil.rmtree(folder, ignore_errors=True)
    for place, contents in pages.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        (folder / place).write_bytes(contents)
