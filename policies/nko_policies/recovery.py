"""What follows shows an earlier slip: repair those few words, never the utterance."""

from collections.abc import Callable

from nko_workbench.agp.hooks import hookimpl
from nko_workbench.agp.policy import Chunk, Policy, Proposal, Verdict, reject
from nko_workbench.messages import Message

MAX_WORDS = 4


class Recovery(Policy):
    name, states = "recovery", ("recovery",)
    cannot_hang = True

    def decide(self, chunk: Chunk, proposal: Proposal) -> Verdict:
        if len(proposal.spans) > MAX_WORDS:
            return reject(Message("reason.beyond_slip"), words=MAX_WORDS)
        return proposal.gate


@hookimpl
def register_policies(register: Callable[[Policy], None]) -> None:
    register(Recovery())
