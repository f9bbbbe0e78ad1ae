"""The files of docs/, and a page under source/ for each file or folder outside it that they link to."""

import os
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
PICTURES = (".svg", ".png", ".jpg")
CODE_OR_LINK = re.compile(r"(?s:^```.*?^```)|`[^`\n]*`|\]\((?![a-z]+:)(?P<target>[^)#\s]+)", re.MULTILINE)


def place_of(path: Path) -> Path:
    """Where it lies among the site's pages."""
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS)
    parts = (part.lstrip(".") for part in path.relative_to(ROOT).parts)  # MkDocs skips hidden names.
    place = Path("source", *parts)
    return place if path.suffix in (".md", *PICTURES) else place.with_name(place.name + ".md")


def listing(path: Path) -> str:
    if path.is_dir():
        language, text = "text", "\n".join(sorted(child.name for child in path.iterdir()))
    else:
        language, text = path.suffix[1:] or "text", path.read_text()
    return f"# {path.relative_to(ROOT)}\n\n`````{language}\n{text}\n`````\n"


def with_site_links(page: Path, linked: list[Path]) -> str:
    """Adds what the page links to to `linked`. A broken link stays, for MkDocs to report."""

    def relink(match: re.Match[str]) -> str:
        if not match["target"]:
            return match[0]
        target = (page.parent / match["target"]).resolve()
        if not target.exists() or not target.is_relative_to(ROOT):
            return match[0]
        if target.is_dir() and target.is_relative_to(DOCS):
            target = min(target.rglob("*.md"), key=lambda path: (path != target / "index.md", path))
        linked.append(target)
        return "](" + os.path.relpath(place_of(target), place_of(page).parent)

    return CODE_OR_LINK.sub(relink, page.read_text())


def manual_pages() -> dict[Path, bytes]:
    pages: dict[Path, bytes] = {}
    waiting = [path for path in DOCS.rglob("*") if path.is_file()]
    while waiting:
        path = waiting.pop()
        place = place_of(path)
        if place in pages:
            continue
        if path.suffix == ".md":
            pages[place] = with_site_links(path, waiting).encode()
        else:
            pages[place] = listing(path).encode() if place.suffix == ".md" else path.read_bytes()
    return pages
