"""The public names of the headers, as Doxygen finds them."""

import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from declarations import declaration_at

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Declaration:
    name: str  # Qualified, but for `ostraka::`.
    kind: str  # As Doxygen calls it: "class", "function", "variable", ...
    line: int
    signature: str
    comment: str  # Markdown.


@dataclass
class Header:
    path: Path  # From the root.
    comment: str = ""
    declarations: list[Declaration] = field(default_factory=list)

    @property
    def include(self) -> Path:
        """As `#include` names it."""
        return Path(*self.path.parts[3:])


def markdown_of(element: Element) -> str:
    text = element.text or ""
    for child in element:
        text += markdown_of(child) + (child.tail or "")
    marks = {"computeroutput": "`", "emphasis": "*", "bold": "**"}
    if element.tag in marks:
        return marks[element.tag] + text + marks[element.tag]
    if element.tag == "para":
        return text.strip() + "\n\n"
    if element.tag == "listitem":
        return "\n\n- " + text.strip()
    return {"ndash": "--", "mdash": "---"}.get(element.tag, text)


def comment_of(element: Element) -> str:
    paragraphs = element.findall("briefdescription/para") + element.findall("detaileddescription/para")
    return "".join(map(markdown_of, paragraphs)).strip()


def run_doxygen(paths: list[Path]) -> list[Element]:
    """The files, namespaces and classes."""
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(__file__).with_name("Doxyfile").read_text()
        settings += f'OUTPUT_DIRECTORY = "{folder}"\nINPUT = {" ".join(map(str, paths))}\n'
        if subprocess.run(["doxygen", "-"], input=settings, text=True, cwd=ROOT).returncode:
            sys.exit("Doxygen could not read the public headers")
        files = sorted(Path(folder, "xml").glob("*.xml"))
        return [found for file in files for found in ElementTree.parse(file).findall("compounddef")]


def is_public(element: Element) -> bool:
    if element.get("kind") == "friend":  # The others are declared again, or are internal.
        return element.findtext("name", "").startswith("operator")
    return element.get("prot", "public") == "public"


def read_headers() -> list[Header]:
    found = (path.relative_to(ROOT) for path in sorted(ROOT.glob("packages/*/include/**/*.hpp")))
    headers = {str(path): Header(path) for path in found if "detail" not in path.parts}

    def add(element: Element, name: str) -> None:
        location = element.find("location")
        assert location is not None
        header = headers[location.attrib["file"]]
        kind, line = element.attrib["kind"], int(location.attrib["line"])
        signature = declaration_at(ROOT / header.path, line, kind)
        name = name.removeprefix("ostraka::")
        header.declarations.append(Declaration(name, kind, line, signature, comment_of(element)))

    for compound in filter(is_public, run_doxygen([header.path for header in headers.values()])):
        kind, scope = compound.get("kind"), compound.findtext("compoundname", "")
        if kind == "file":
            headers[compound.findall("location")[0].attrib["file"]].comment = comment_of(compound)
        elif kind in ("class", "struct", "union", "concept"):
            add(compound, scope)
        for member in filter(is_public, compound.iterfind("sectiondef/memberdef")):
            add(member, ("" if kind == "file" else scope + "::") + member.findtext("name", ""))
    for header in headers.values():
        header.declarations.sort(key=lambda declaration: declaration.line)
    return [header for header in headers.values() if header.declarations]
