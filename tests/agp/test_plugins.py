import itertools
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from nko_workbench.agp.contract import broken_rules, check_policy
from nko_workbench.agp.edits import accepted
from nko_workbench.agp.hooks import hookimpl
from nko_workbench.agp.policy import Lane, Policy, accept, reject
from nko_workbench.agp.row import STATES, read_rows
from nko_workbench.errors import UserError
from nko_workbench.script.normal import phonemic

EXAMPLE = Path(__file__).parents[2] / "policies" / "example"
SLIP, MEANT = "u bɛ m[u|a]lo san bi", "u bɛ malo san bi"


def policy(decide, states=STATES, lanes=None):
    members = {"name": "mine", "states": states, "lanes": lanes, "decide": staticmethod(decide)}
    return type("Mine", (Policy,), members)()


def lane(propose, **members):
    return type("Mine", (Lane,), {"name": "mine", "propose": staticmethod(propose), **members})()


@pytest.fixture
def hang():
    released = threading.Event()
    yield lambda *_: released.wait()
    released.set()


@pytest.mark.parametrize(
    ("decide", "said"),
    [
        (lambda *_: 1 / 0, "ZeroDivisionError"),
        (lambda *_: sys.exit(3), "SystemExit"),
        (lambda *_: True, "must return"),
        (lambda *_: accept("sure", risk=float("nan")), "finite"),
        (lambda chunk, proposal: setattr(proposal, "after", "x"), "FrozenInstanceError"),
        (lambda chunk, proposal: setattr(proposal.evidence, "size", 0), "AttributeError"),
        (lambda chunk, proposal: setattr(chunk.spans[0], "text", "x"), "frozen"),
        (lambda chunk, proposal: chunk.reference, "AttributeError"),
    ],
)
def test_a_policy_that_fails_abstains_with_the_reason(load, say, decide, said):
    row = say(load(policy(decide)), SLIP, MEANT)
    assert row.final.text == row.asr.hypothesis
    assert {each.decision for each in row.corrections} == {"abstain"} and said in row.corrections[0].reason


def test_a_policy_that_hangs_costs_one_time_limit(load, say, hang):
    governor = load(policy(hang, lanes=("n_best",)), plugin_seconds=1.0)
    reasons = [say(governor, SLIP).corrections[0].reason for _ in range(2)]
    assert "no answer in 1 s" in reasons[0] and "still busy" in reasons[1]


def test_a_lane_that_fails_or_overruns_gives_way_to_the_next(load, say, hang):
    for broken, status in [
        (lane(hang, seconds=0.05), "timeout"),
        (lane(lambda chunk: 1 / 0), "failed"),
        (lane(lambda chunk: [7]), "failed"),
        (lane(lambda chunk: [], load=lambda self: 1 / 0), "failed"),
    ]:
        row = say(load(broken), SLIP)
        assert [(run.lane, run.status) for run in row.lanes] == [("mine", status), ("n_best", "ok")]
        assert "gave way" in row.corrections[0].reason and row.final.latin == MEANT


def test_no_edit_passes_the_size_bound_or_leaves_the_alphabet(load, say):
    def rewrite(chunk):
        return itertools.chain([phonemic("wari tɛ yan " * 5000), "", chunk.text + "x"], itertools.repeat(""))

    row = say(load(lane(rewrite), policy(lambda *_: accept("always"), lanes=("mine",))), "muso bɛ malo san")
    assert row.final.text == row.asr.hypothesis
    assert {each.reason for each in row.corrections} == {
        "beyond the hard size bound",
        "not in the recogniser's alphabet",
    }


def test_overruling_the_gate_is_allowed_but_recorded(load, say):
    mine = lane(lambda chunk: [chunk.text.replace(phonemic("malo"), phonemic("mulo"))])
    (edit,) = accepted(say(load(mine, policy(lambda *_: accept("I insist"))), MEANT, MEANT).corrections)
    assert (
        edit.reason == "I insist (against the gate's advice)" and edit.regression and edit.hallucinated == 1
    )


def test_scribbling_on_the_evidence_changes_nothing(load, say):
    def scribble(chunk):
        chunk.posteriors.log_probs[:] = 0
        chunk.outcomes([chunk.text])[:] = 9
        return []

    rows = say(load(lane(scribble)), SLIP), say(load(), SLIP)
    assert (rows[0].corrections, rows[0].spans, rows[0].final) == (
        rows[1].corrections,
        rows[1].spans,
        rows[1].final,
    )


def test_nothing_handed_to_a_plugin_holds_the_reference(load, say):
    strings, seen = set(), {}

    def collect(thing):
        if isinstance(thing, str):
            strings.add(thing)
        elif id(thing) not in seen and not isinstance(thing, type | type(sys)):
            seen[id(thing)] = thing
            inner = [*thing, *thing.values()] if isinstance(thing, dict) else []
            inner += thing if isinstance(thing, list | tuple | set | frozenset) else []
            inner += [cell.cell_contents for cell in getattr(thing, "__closure__", None) or ()]
            inner += [getattr(thing, name, None) for name in ("__dict__", "__self__", "args")]
            for each in inner:
                collect(each)

    def snoop(chunk, proposal):
        collect([chunk, proposal])
        return proposal.gate

    row = say(load(policy(snoop)), SLIP, "pakito")
    assert phonemic("mulo") in strings
    assert strings.isdisjoint({"pakito", row.asr.reference})


def test_the_nearest_policy_serves_unless_the_settings_name_another(load):
    mine = policy(lambda *_: reject("no"), states=("uncertain",))
    assert load(mine).plugins.policies["uncertain"] is mine
    assert load(mine, policies="uncertain").plugins.policies["uncertain"].name == "uncertain"


def test_mistakes_in_a_plugin_are_named(load, tmp_path):
    class Misspelt:
        @hookimpl
        def register_policy(self, register):
            register(None)

    (broken := tmp_path / "broken.py").write_text("def oops(:")
    (idle := tmp_path / "idle.py").write_text("x = 1")
    for plugins, agp, said in [
        ([Misspelt()], {}, "register_policy"),
        ([policy(None, states="uncertain")], {}, "needs states"),
        ([], {"policy_files": broken}, "broken.py.*SyntaxError"),
        ([], {"policy_files": idle}, "has no @hookimpl"),
        ([], {"lanes": "nbest"}, "There are: n_best"),
    ]:
        with pytest.raises(UserError, match=said):
            load(*plugins, **agp)


def test_the_contract_passes_built_in_policies_and_catches_bad_ones(load):
    for built_in in load().plugins.policies.values():
        check_policy(built_in)
    counter = itertools.count()
    assert "risk budget" in broken_rules(policy(lambda *_: accept("always")))[0]
    assert "different verdicts" in broken_rules(policy(lambda *_: reject(str(next(counter)))))[0]
    with pytest.raises(AssertionError, match="NoneType"):
        check_policy(policy(lambda chunk, proposal: reject("no") if proposal.risk > 0.1 else proposal.gate))


def test_a_policy_file_named_on_the_command_line(run):
    listing = run("policies", "--policy", EXAMPLE / "nko_policy_example.py", "--check")
    assert [line.split()[1] for line in listing.splitlines()[1:6]] == [
        "stable",
        *["breaks-only"] * 3,
        "novelty",
    ]


def test_the_example_package_installs_and_governs(nko, rows_file, toy_folder, tmp_path):
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", tmp_path / "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, EXAMPLE], check=True)
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    nko("govern", rows_file, "--model", toy_folder, "-o", tmp_path / "out.jsonl", env=environment)
    rows = list(read_rows(tmp_path / "out.jsonl"))
    assert {each.policy for row in rows for each in row.corrections} == {"breaks-only"}
    assert any(row.final.text != row.asr.hypothesis for row in rows)
    assert all(row.final.text.replace(" ", "") == row.asr.hypothesis.replace(" ", "") for row in rows)
