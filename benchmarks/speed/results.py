"""One line of a Markdown table for each kind of comparison."""

HEADER = "| Work | Ours | Beside | Result | Target | Met |\n|---|--:|---|--:|---|---|"
_LINEAR_SLACK = 1.2


def duration(seconds: float) -> str:
    value, unit = (seconds * 1000, "ms") if seconds < 0.1 else (seconds, "s")
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"


def line(
    work: str, ours: str, beside: str = "", result: str = "", target: str = "", met: bool = False
) -> str:
    return (
        f"| {' | '.join([work, ours, beside, result, target, ('yes' if met else '**no**') * bool(target)])} |"
    )


def against(work: str, ours: float, peer: str, theirs: float, least: float | None = None) -> str:
    """Our speed as a multiple of the peer's."""
    ratio, target = theirs / ours, f"{least:g}× or more" if least else ""
    beside = f"{peer}: {duration(theirs)}"
    return line(work, duration(ours), beside, f"{ratio:.2f}× the speed", target, ratio >= (least or 0))


def growth(work: str, large: float, small: float, factor: float = 10) -> str:
    """The time of an input beside that of one `factor` times smaller."""
    most, ratio = factor * _LINEAR_SLACK, large / small
    beside = f"1/{factor:g} of it: {duration(small)}"
    return line(
        work, duration(large), beside, f"{ratio:.1f}× the time", f"{most:.3g}× or less", ratio <= most
    )
