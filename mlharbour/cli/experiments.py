"""`make experiments`: train and publish every record that is missing or stale."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mlharbour.cli import options
from mlharbour.cli.sweep import train_sweep
from mlharbour.cli.train import train_job
from mlharbour.config import Sweep
from mlharbour.config.job import Job
from mlharbour.console import say, shown_path
from mlharbour.course import Course
from mlharbour.results.published import jobs_of
from mlharbour.wording import count, duration

if TYPE_CHECKING:
    from mlharbour.training.queue import Queue, Task


def experiments(
    only: Annotated[
        list[str] | None,
        Argument(help="Lessons, experiments, sweeps or measurements. By default, all of them."),
    ] = None,
    scale: Annotated[str | None, Option(help="By default full on a CUDA GPU, else laptop.")] = None,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
    force: Annotated[bool, Option("--force", help="Retrain what is up to date, too.")] = False,
    max_minutes: options.MinutesOption = None,
    ray: options.RayOption = None,
) -> None:
    """Train and publish every record that is missing or stale."""
    from mlharbour.training.queue import Queue, jobs_in, select

    course = Course.find()
    course.require_editable()
    chosen = select(course, only or [])
    runner, wanted = options.set_up(course, None, device, precision, scale, max_minutes, ray)
    jobs = [job for experiment in chosen.experiments for job in jobs_of(experiment, wanted)]
    queue = Queue(course, runner, [*jobs, *chosen.sweeps, *chosen.measurements], force=force)
    plan = queue.plan()
    if not plan:
        say(f"All is up to date at {wanted} scale. To retrain anyway: make experiments FORCE=1")
        return

    with options.stopping_cleanly():
        to_train = [job for task, _ in plan for job in jobs_in(task)]
        say(f"To train on {'Ray' if ray else runner.device}: {count(len(to_train), 'run')}")
        # This machine's speed says nothing of a cluster's.
        estimates = [0.0 if ray else queue.seconds_needed(task) for task, _ in plan]
        for (task, reason), seconds in zip(plan, estimates, strict=True):
            time = duration(seconds) if jobs_in(task) and not ray else "not timed"
            say(f"  {task.label:<44}{time:>11}  {reason}")
        total = "" if ray else f"About {duration(sum(estimates))} in all. "
        say(f"{total}Ctrl-C is safe: the same command resumes.\n")
        runner.start(to_train, queue.must_retrain, queue.trained)
        for task, _ in plan:
            say(f"Published in {shown_path(_carry_out(task, queue))}\n")
            queue.finished(task)


def _carry_out(task: "Task", queue: "Queue") -> Path:
    from mlharbour.training.measure import measure

    course, runner = queue.course, queue.runner
    if isinstance(task, Job):
        run = train_job(runner, task, again=queue.must_retrain(task))
        return course.published.publish(run, task).folder
    if isinstance(task, Sweep):
        record = train_sweep(task, runner, queue.must_retrain, queue.trained)
        return course.studies.publish(task, record)
    say(f"Measuring {task.name}")
    return course.studies.publish(task, measure(course, task))
