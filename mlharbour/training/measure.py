"""Run a measurement's script on the published runs that it names."""

import torch

from mlharbour.config.checked import require
from mlharbour.course import Course
from mlharbour.results.measurements import Measurement, MeasurementRecord, fingerprints
from mlharbour.scripts import run_course_script
from mlharbour.training.provenance import code_version, provenance


def measure(course: Course, measurement: Measurement) -> MeasurementRecord:
    runs, names = course.inputs(measurement), run_course_script(course.root / measurement.script)
    require("measure" in names, f"{measurement.script} must define measure(runs).")
    return MeasurementRecord(
        inputs=fingerprints(runs),
        figures={name: tuple(values) for name, values in names["measure"](runs).items()},
        provenance=provenance(
            torch.device("cpu"), torch.contiguous_format, "fp32", code_version(course.root)
        ),
    )
