"""For someone who wants every letter as it was heard, but words that are easier to read."""

from nko_workbench.agp.hooks import hookimpl
from nko_workbench.agp.policy import Policy, reject


class BreaksOnly(Policy):
    name, states = "breaks-only", ("boundary", "uncertain", "recovery")

    def decide(self, chunk, proposal):
        if proposal.before.replace(" ", "") != proposal.after.replace(" ", ""):
            return reject("it changes a letter")
        return proposal.gate


@hookimpl
def register_policies(register):
    register(BreaksOnly())
