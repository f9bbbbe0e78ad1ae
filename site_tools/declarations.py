"""Cuts a declaration out of a formatted header. Doxygen's own copy garbles `requires` clauses."""

import re
import textwrap
from functools import cache
from pathlib import Path

ENDS_EARLIER_CODE = re.compile(r"^\s*(//|#|$)|([;{}]|(public|protected|private):)\s*(//.*)?$")


@cache
def lines_of(path: Path) -> list[str]:
    return path.read_text().splitlines()


def declaration_at(path: Path, line: int, kind: str) -> str:
    """The one that has its name on that line, without the body of a function or a class."""
    lines = lines_of(path)
    first = line - 1
    while first > 0 and not ENDS_EARLIER_CODE.search(lines[first - 1]):
        first -= 1
    text = "\n".join(lines[first:])
    ends = {"function": (";", "{", " : "), "friend": (";", "{"), "class": ("{",), "struct": ("{",)}
    depth = 0
    for token in re.finditer(r'//.*|"[^"]*"| : |[;(){}]', text):
        if depth == 0 and token[0] in ends.get(kind, (";",)):
            text = text[: token.start()]
            break
        depth += (token[0] in ("(", "{")) - (token[0] in (")", "}"))
    return textwrap.dedent(text).strip() + ";"
