"""Run a measurement's script on the published runs that it names."""

import torch

from mlharbour.config.checked import require
from mlharbour.course import Course
from mlharbour.results.measurements import Measurement, MeasurementRecord, fingerprints
from mlharbour.scripts import blaming, run_course_script
from mlharbour.training.provenance import code_version, provenance
from mlharbour.training.speedups import Speedups


def measure(course: Course, measurement: Measurement) -> MeasurementRecord:
    runs, script = course.inputs(measurement), course.root / measurement.script
    names = run_course_script(script)
    require("measure" in names, f"{measurement.script} must define measure(runs).")
    code = code_version(course.root)
    with blaming(script):
        return MeasurementRecord(
            inputs=fingerprints(runs),
            figures=names["measure"](runs),
            provenance=provenance(torch.device("cpu"), torch.contiguous_format, Speedups(), code),
        )
