"""Weak or ambiguous sound: an edit needs a clear margin as well as the gate's consent."""

from collections.abc import Callable

from nko_workbench.agp.hooks import hookimpl
from nko_workbench.agp.policy import Chunk, Policy, Proposal, Verdict, abstain
from nko_workbench.messages import Message

MARGIN = 0.25


class Uncertain(Policy):
    name, states = "uncertain", ("uncertain",)
    cannot_hang = True

    def decide(self, chunk: Chunk, proposal: Proposal) -> Verdict:
        lead = proposal.evidence.chance_better - proposal.evidence.chance_worse
        if proposal.gate.decision == "accept" and lead < MARGIN:
            return abstain(Message("reason.weak_sound"), margin=MARGIN)
        return proposal.gate


@hookimpl
def register_policies(register: Callable[[Policy], None]) -> None:
    register(Uncertain())
