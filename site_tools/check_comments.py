"""Fails if a public name has no comment, or a header does not give the rule for its calls."""

import re
import sys
from collections.abc import Iterator

from public_api import Declaration, Header, read_headers


def is_boilerplate(declaration: Declaration) -> bool:
    *scopes, name = declaration.name.split("::")
    return name in ("operator=", "operator==", "operator!=") or [name.lstrip("~")] == scopes[-1:]


def faults_of(header: Header) -> Iterator[str]:
    seen = {found.name for found in header.declarations if found.comment}  # Overloads share one.
    for found in header.declarations:
        if found.name not in seen and not is_boilerplate(found):
            seen.add(found.name)
            yield f"{header.path}:{found.line}: {found.name} has no /// comment"
    if any(found.kind == "function" for found in header.declarations):
        if not re.search(r"\b(local|collective)\b", header.comment, re.IGNORECASE):
            yield f"{header.path}:1: no @file comment says which calls are local or collective"
        if not re.search(r"\b[Tt]hrow|Error\b", header.comment):
            yield f"{header.path}:1: no @file comment says what the calls throw"


if __name__ == "__main__":
    faults = [fault for header in read_headers() for fault in faults_of(header)]
    sys.exit("\n".join(faults) or None)
