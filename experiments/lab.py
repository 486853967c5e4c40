"""The lab: every combination of six settings, for the reader to explore in the page."""

from ladder import channels

from mlharbour.config import Sweep
from mlharbour.course import Lesson
from mlharbour.results.sweep_claims import WinnerBeats

grid = Sweep(
    name="lab",
    experiment=channels,
    grid=(
        "optimizer=sgd-momentum,adam",
        "width=8,16",
        "batch_norm=false,true",
        "flip=false,true",
        "schedule=constant,one-cycle",
        "lr=0.0003,0.001,0.003,0.01,0.03,0.1",
    ),
    settings=("train_images=5000", "epochs=10", "batch_size=64"),
)

# The best setting of all, and then the best that gives up each of the four things below.
winners = grid.rerun(
    "adam,16,true,true,one-cycle,0.003",
    "adam,16,false,true,one-cycle,0.003",
    "adam,8,true,true,one-cycle,0.003",
    "adam,8,true,true,one-cycle,0.01",
    "sgd-momentum,16,true,true,constant,0.01",
    "adam,16,true,false,one-cycle,0.003",
    seeds=range(3, 9),
)

STATEMENTS = {
    "batch_norm": "With all else tuned, batch norm helps",
    "width": "With all else tuned, the wider network is better",
    "schedule": "With all else tuned, one cycle beats a constant rate",
    "flip": "With all else tuned, flips help",
}

lesson = Lesson(
    experiments=[],
    sweeps=[grid, winners],
    claims=[
        WinnerBeats(
            f"lab-{key}",
            statement,
            sweep=grid,
            rerun=winners,
            these={key: grid.axes[key][1]},
            those={key: grid.axes[key][0]},
        )
        for key, statement in STATEMENTS.items()
    ],
)

if __name__ == "__main__":
    from mlharbour.cli import run_script

    run_script(__file__)
