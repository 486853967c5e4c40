"""What `make experiments` does: train and publish every record that is missing or stale."""

from collections.abc import Sequence
from pathlib import Path

from mlharbour.common.console import say, shown_path
from mlharbour.common.wording import count, duration
from mlharbour.config import Sweep
from mlharbour.config.experiment import parse_scale
from mlharbour.config.job import Job
from mlharbour.course import Course
from mlharbour.results.published import jobs_of
from mlharbour.workflow.freshness import Freshness
from mlharbour.workflow.measure import measure
from mlharbour.workflow.queue import Queue, Task, jobs_in, select
from mlharbour.workflow.run import train_job
from mlharbour.workflow.setup import Setup
from mlharbour.workflow.sweep import train_sweep


def update_records(
    course: Course, only: Sequence[str], setup: Setup, *, scale: str | None, force: bool
) -> None:
    course.require_editable()
    chosen = select(course, only)
    freshness = Freshness(course)
    _accept_harmless_edits(freshness)
    with setup.runner(course) as runner:
        wanted = parse_scale(scale) if scale else runner.default_scale
        jobs = [job for experiment in chosen.experiments for job in jobs_of(experiment, wanted)]
        queue = Queue(course, runner, [*jobs, *chosen.sweeps, *chosen.measurements], force=force)
        if not (plan := queue.plan(freshness)):
            say(f"All is up to date at {wanted} scale. To retrain anyway: make experiments FORCE=1")
            return
        to_train = [job for task, _ in plan for job in jobs_in(task)]
        say(f"To train on {'Ray' if setup.ray else runner.device}: {count(len(to_train), 'run')}")
        # This machine's speed says nothing of a cluster's.
        _print_plan(plan, queue, to_train, timed=not setup.ray)
        runner.start(to_train, queue.must_retrain, queue.trained)
        for task, _ in plan:
            say(f"Published in {shown_path(_carry_out(task, queue))}\n")
            queue.finished(task)


def _accept_harmless_edits(freshness: Freshness) -> None:
    """Note that a record still fits its model's edited file, so that the site needs no torch.

    Models share files, so this covers the whole course, whatever was asked for.
    """
    course, accepted = freshness.course, 0
    for task, problem in freshness.of_edited_models():
        if problem or not (code_hash := jobs_in(task)[0].recipe.model.code_hash):
            continue
        if isinstance(task, Job):
            course.published.set_code_hash(task, code_hash)
        else:
            course.studies.set_code_hash(task, code_hash)
        accepted += 1
    if accepted:
        say(f"An edit changed no model's answers. Stored its hash in {count(accepted, 'record')}.")


def _print_plan(
    plan: list[tuple[Task, str]], queue: Queue, jobs: list[Job], *, timed: bool
) -> None:
    workers, threads = queue.runner.share(jobs)
    estimates = [queue.seconds_needed(task, threads) if timed else 0.0 for task, _ in plan]
    for (task, reason), seconds in zip(plan, estimates, strict=True):
        time = duration(seconds) if jobs_in(task) and timed else "not timed"
        say(f"  {task.label:<44}{time:>11}  {reason}")
    at_once = min(workers, queue.runner.cores)
    total = f"About {duration(sum(estimates) / at_once)} in all. " if timed else ""
    say(f"{total}Ctrl-C is safe: the same command resumes.\n")


def _carry_out(task: Task, queue: Queue) -> Path:
    course, runner = queue.course, queue.runner
    if isinstance(task, Job):
        run = train_job(runner, task, again=queue.must_retrain(task))
        return course.published.publish(run, task).folder
    if isinstance(task, Sweep):
        record = train_sweep(task, runner, queue.must_retrain, queue.trained).record
        return course.studies.publish(task, record)
    say(f"Measuring {task.name}")
    return course.studies.publish_measurement(task, *measure(course, task))
