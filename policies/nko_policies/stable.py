"""Clear and familiar: keep, and ask no lane."""

from collections.abc import Callable

from nko_workbench.agp.hooks import hookimpl
from nko_workbench.agp.policy import Policy


class Stable(Policy):
    name, states, lanes = "stable", ("stable",), ()


@hookimpl
def register_policies(register: Callable[[Policy], None]) -> None:
    register(Stable())
