"""After a harmless edit in mlharbour/models/, note that the new code still suits old records.

Until then the site's build has to import torch to find that out. No probe is ever replaced.
"""

import json
import sys

from mlharbour.common.files import write_file
from mlharbour.config.checked import from_dict
from mlharbour.config.models import Model
from mlharbour.inspection.probing import probe
from mlharbour.results import format_1
from mlharbour.results.probe import Probe


def main() -> None:
    stored = json.loads(format_1.FILE.read_bytes())
    for key, released in stored["probes"].items():
        model = from_dict(Model.kind_for(values := stored["models"][key]), values)
        if change := probe(format_1.miniature(model)).change_from(from_dict(Probe, released)):
            sys.exit(f"Error: for {key}, {change}.")
        stored["code"][model.family] = model.code_hash
    write_file(format_1.FILE, json.dumps(stored).encode() + b"\n")


if __name__ == "__main__":
    main()
