"""A split, a join, an elision or a letter's edge is in doubt: small edits only."""

from collections.abc import Callable

from nko_workbench.agp.hooks import hookimpl
from nko_workbench.agp.policy import Chunk, Policy, Proposal, Verdict, reject
from nko_workbench.messages import Message

CHARACTERS_AN_EDIT = 3


class Boundary(Policy):
    name, states = "boundary", ("boundary",)
    cannot_hang = True

    def decide(self, chunk: Chunk, proposal: Proposal) -> Verdict:
        limit = 1 + proposal.evidence.characters // CHARACTERS_AN_EDIT
        if proposal.evidence.size > limit:
            return reject(Message("reason.large_for_boundary"), size=limit)
        return proposal.gate


@hookimpl
def register_policies(register: Callable[[Policy], None]) -> None:
    register(Boundary())
