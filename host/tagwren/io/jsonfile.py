"""Parsing a JSON document that another tool wrote."""

import json
from typing import Any

from tagwren.io.errors import TagwrenError


def parse_json(text: str, name: str) -> Any:
    """The value in the text of the file `name`. A string may hold tabs and line breaks as such."""
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise TagwrenError(
            f"{name}, line {error.lineno}, column {error.colno}: this is not valid JSON "
            f"({error.msg.removesuffix(' at')}). Fix it, or copy the file again if it is cut short."
        ) from error
    except (RecursionError, ValueError) as error:
        raise TagwrenError(
            f"{name} has nesting too deep, or a number too long, to read."
        ) from error
