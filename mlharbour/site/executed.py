"""Notice when a notebook's stored outputs are older than its code."""

import hashlib
import json
from pathlib import Path
from typing import Any

STAMP = "mlharbour_code_hash"


def code_hash(notebook: dict[str, Any]) -> str:
    code = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
    return hashlib.sha256(json.dumps(code).encode()).hexdigest()


def output_problem(path: Path) -> str | None:
    try:
        notebook = json.loads(path.read_bytes())
        is_fresh = notebook["metadata"].get(STAMP) == code_hash(notebook)
    except (ValueError, KeyError, TypeError):
        return "It is cut short, or is not a notebook."
    return None if is_fresh else "Its outputs are not those of its code. Run: make notebooks"
