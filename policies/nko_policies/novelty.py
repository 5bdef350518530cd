"""Clearly heard but unknown, such as a name, a loan or a dialect form: keep it.

A prior would turn it into a word that it knows. The corpus queues every span in this state for review.
"""

from collections.abc import Callable

from nko_workbench.agp.hooks import hookimpl
from nko_workbench.agp.policy import Policy


class Novelty(Policy):
    name, states, lanes = "novelty", ("novelty",), ()


@hookimpl
def register_policies(register: Callable[[Policy], None]) -> None:
    register(Novelty())
