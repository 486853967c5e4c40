"""The published sweeps and measurements. Each is one JSON file, and any files that it lists."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from mlharbour.common.errors import HarbourError, named
from mlharbour.common.files import exclusive, write_file, write_folder
from mlharbour.config import Sweep
from mlharbour.results.measurements import Measurement, MeasurementRecord, fingerprints
from mlharbour.results.run import Run, require_intact
from mlharbour.results.stored import read_stored
from mlharbour.results.sweeps import SweepRecord


class NotFreshError(HarbourError):
    """A study is missing or stale, which `make experiments` puts right."""

    def __init__(self, study: Sweep | Measurement, problem: str) -> None:
        super().__init__(
            f"The record of {study.name} is {problem}. "
            f"Make it with: make experiments ONLY={study.name}"
        )
        self.problem = problem


class Studies:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.edited: dict[str, str] = {}  # as in `Published`
        self._sweeps: dict[Sweep, SweepRecord] = {}  # a page asks for the same one many times
        self._measurements: dict[Measurement, MeasurementRecord] = {}

    def path(self, study: Sweep | Measurement) -> Path:
        folder = "sweeps" if isinstance(study, Sweep) else "measurements"
        return self.root / folder / study.name / "record.json"

    def paths(self) -> list[Path]:
        return sorted(
            path
            for folder in ("sweeps", "measurements")
            for path in (self.root / folder).glob("*/record.json")
        )

    def sweep(self, sweep: Sweep) -> SweepRecord:
        if problem := self.edited.get(sweep.label):
            raise NotFreshError(sweep, problem)
        if sweep not in self._sweeps:
            record = read_stored(SweepRecord, self._existing(sweep))
            if reason := record.staleness(sweep):
                raise NotFreshError(sweep, f"stale: {reason}")
            self._sweeps[sweep] = record
        return self._sweeps[sweep]

    def measurement(
        self, measurement: Measurement, inputs: Mapping[str, Run], code_hash: str
    ) -> MeasurementRecord:
        if measurement not in self._measurements:
            path = self._existing(measurement)
            self._measurements[measurement] = read_stored(MeasurementRecord, path)
        record = self._measurements[measurement]
        if record.inputs != fingerprints(inputs):
            raise NotFreshError(measurement, "stale: the runs that it measured have changed")
        if record.code_hash not in ("", code_hash):
            raise NotFreshError(measurement, "stale: its script has changed")
        return record

    def measured_file(self, measurement: Measurement, record: MeasurementRecord, name: str) -> Path:
        path = self.path(measurement).with_name(name)
        require_intact(path, named("file", name, record.files))
        return path

    def set_code_hash(self, sweep: Sweep, code_hash: str) -> None:
        record = self.sweep(sweep)
        trials = tuple(replace(each, code_hash=code_hash) for each in record.trials)
        self.publish(sweep, replace(record, trials=trials))

    def publish(self, sweep: Sweep, record: SweepRecord) -> Path:
        with exclusive(path := self.path(sweep)):
            write_file(path, record.to_json())
        self._sweeps.clear()
        return path

    def publish_measurement(
        self, measurement: Measurement, record: MeasurementRecord, files: Mapping[str, bytes]
    ) -> Path:
        path = self.path(measurement)
        with exclusive(path.parent):
            if files:
                write_folder(path.parent, {**files, path.name: record.to_json()})
            else:
                path.parent.mkdir(exist_ok=True)
                write_file(path, record.to_json())
        self._measurements.clear()
        return path

    def _existing(self, study: Sweep | Measurement) -> Path:
        if not self.path(study).exists():
            raise NotFreshError(study, "missing")
        return self.path(study)
