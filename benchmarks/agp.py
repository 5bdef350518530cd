"""What AGP gains and risks on saved rows: the report, the curve against the risk budget, and the time it takes.

python benchmarks/agp.py ROWS                            under the model's own calibration
python benchmarks/agp.py ROWS --cross-fit --prior NAME   each speaker under a gate fitted on the others
"""

import argparse
import random
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

from nko_workbench.acoustic.hub import model_folder
from nko_workbench.agp.accounting import evaluate
from nko_workbench.agp.calibration.fitting import calibrate
from nko_workbench.agp.governor import Governor
from nko_workbench.agp.hypothesis import alphabet_of
from nko_workbench.agp.replay import language_of
from nko_workbench.agp.row import Row, read_rows
from nko_workbench.pipeline.decoding import Decoder
from nko_workbench.settings import Settings
from nko_workbench.views.accounting import as_text, percent, table

BUDGETS = (0.05, 0.075, 0.1, 0.15, 0.2)
FOLDS = 5
Fold = tuple[Governor, list[Row]]


class CrossFit:
    """With the plain fitted threshold, since a set this small cannot certify one."""

    def __init__(self, rows: list[Row], governor: Governor) -> None:
        self.rows, self.governor = rows, governor
        self.speakers = sorted({row.provenance.speaker or "" for row in rows})
        self._fold = cache(self._without)

    def _without(self, held: frozenset[str]) -> Fold:
        analyser, plugins = self.governor.analyser, self.governor.plugins
        others = [row for row in self.rows if row.provenance.speaker not in held]
        fitted = calibrate(others, analyser, plugins, "other speakers", certify=False)
        own = [row for row in self.rows if row.provenance.speaker in held]
        return Governor(analyser.calibrated(fitted), plugins, self.governor.language), own

    def folds(self, speakers: list[str]) -> list[Fold]:
        return [self._fold(frozenset(speakers[fold::FOLDS])) for fold in range(FOLDS)]


def under(budget: float, governor: Governor) -> Governor:
    analyser = replace(governor.analyser, settings=governor.settings.override({"agp.risk": budget}))
    return Governor(analyser, governor.plugins, governor.language)


def measure(folds: list[Fold]) -> None:
    lines: list[tuple[str, ...]] = [
        ("Budget", "CER", "reduction", "edits", "regressions", "edited rows", "worse")
    ]
    for budget in BUDGETS:
        governors = [(under(budget, each), own) for each, own in folds]
        started = time.process_time()
        replayed = [Decoder(each).decode(row) for each, own in governors for row in own]
        seconds, report = time.process_time() - started, evaluate(replayed)
        rates, by_edit = report.latin, report.regressions
        lines.append(
            (
                *map(percent, (budget, rates.cer_after.value, rates.cer_reduction.value)),
                *(str(by_edit.out_of), percent(by_edit.value)),
                *(str(rates.regressed_rows.out_of), percent(rates.regressed_rows.value)),
            )
        )
        if budget == 0.1:
            print(as_text(report))
    print(table(lines))
    if not folds[0][0].analyser.judge:  # A language model remembers its scores, so it would seem quick.
        speech = sum(row.identity.end - row.identity.start for row in replayed)
        print(f"\n{1000 * seconds / speech:.1f} ms of CPU a second of sound")


def shuffle(cross_fit: CrossFit, times: int) -> None:
    """How far the result at the default budget depends on which speakers are held out together."""
    chance, lines = random.Random(0), [("Shuffle", "reduction", "edits", "regressions", "rows worse")]
    for number in range(1, times + 1):
        folds = cross_fit.folds(chance.sample(cross_fit.speakers, len(cross_fit.speakers)))
        report = evaluate(Decoder(governor).decode(row) for governor, own in folds for row in own)
        fall, by_edit, by_row = report.latin.cer_reduction, report.regressions, report.latin.regressed_rows
        lines.append(
            (
                str(number),
                percent(fall.value),
                str(by_edit.out_of),
                percent(by_edit.value),
                percent(by_row.value),
            )
        )
    print(f"\n{table(lines)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--prior")
    parser.add_argument("--cross-fit", action="store_true")
    parser.add_argument(
        "--shuffles", type=int, default=0, help="Cross-fit again, with other folds of speakers."
    )
    arguments = parser.parse_args()
    settings = Settings.load().override({"model.name": arguments.model, "agp.prior": arguments.prior})
    first, *_ = rows = list(read_rows(arguments.rows))
    folder, language = model_folder(settings.model.name), language_of(first)
    governor = Governor.load(settings, first.identity.model_id, folder, alphabet_of(first), language)
    cross_fit = CrossFit(rows, governor)
    measure(cross_fit.folds(cross_fit.speakers) if arguments.cross_fit else [(governor, rows)])
    if arguments.shuffles:
        shuffle(cross_fit, arguments.shuffles)


if __name__ == "__main__":
    main()
