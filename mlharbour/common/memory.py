"""Refuse at once what could only end with the machine out of memory."""

from mlharbour.common.errors import HarbourError


def free_memory() -> int:
    import psutil  # here, so that the commands that only read records start sooner

    return int(psutil.virtual_memory().available)


def require_memory(needed: int, what: str, advice: str) -> None:
    if needed > (free := free_memory()):
        raise HarbourError(
            f"There is not enough memory: {what} would take about {needed / 1e9:,.1f} GB, "
            f"and the limit is the {free / 1e9:,.1f} GB that are free. {advice}"
        )
