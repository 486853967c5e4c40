"""Run a measurement's script on the published runs that it names."""

import torch

from mlharbour.common.code_hash import code_hash
from mlharbour.common.scripts import blaming, run_course_script
from mlharbour.config.checked import require
from mlharbour.course import Course
from mlharbour.results.measurements import Measurement, MeasurementRecord, fingerprints
from mlharbour.training.speedups import Speedups
from mlharbour.workflow.provenance import code_version, provenance


def measure(course: Course, measurement: Measurement) -> MeasurementRecord:
    runs, script = course.inputs(measurement), course.root / measurement.script
    script_hash = code_hash(script)
    names = run_course_script(script)
    require("measure" in names, f"{measurement.script} must define measure(runs).")
    code = code_version(course.root)
    with blaming(script):
        return MeasurementRecord(
            inputs=fingerprints(runs),
            code_hash=script_hash,
            figures=names["measure"](runs),
            provenance=provenance(torch.device("cpu"), Speedups(), code),
        )
