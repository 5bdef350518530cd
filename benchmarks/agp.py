"""What AGP gains and risks on saved rows: the report, the curve against the risk budget, and the time it takes.

python benchmarks/agp.py ROWS                            under the model's own calibration
python benchmarks/agp.py ROWS --cross-fit --prior NAME   each speaker under a gate fitted on the others
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

from nko_workbench.agp.accounting import evaluate
from nko_workbench.agp.fitting import calibrate
from nko_workbench.agp.governor import Governor
from nko_workbench.agp.heard import alphabet_of
from nko_workbench.agp.replay import language_of, model_folder
from nko_workbench.agp.report import as_text, percent, table
from nko_workbench.agp.row import Row, read_rows
from nko_workbench.settings import Settings

BUDGETS = (0.05, 0.075, 0.1, 0.15, 0.2)
FOLDS = 5


def cross_fitted(rows: list[Row], governor: Governor) -> list[tuple[Governor, list[Row]]]:
    """With the plain fitted threshold, since a set this small cannot certify one."""
    speakers, listener, folds = sorted({row.provenance.speaker or "" for row in rows}), governor.listener, []
    for fold in range(FOLDS):
        held = speakers[fold::FOLDS]
        others = [row for row in rows if row.provenance.speaker not in held]
        fitted = calibrate(others, listener, governor.plugins, "other speakers", certify=False)
        own = [row for row in rows if row.provenance.speaker in held]
        folds.append((Governor(listener.calibrated(fitted), governor.plugins, governor.language), own))
    return folds


def under(budget: float, governor: Governor) -> Governor:
    listener = replace(governor.listener, settings=governor.settings.override({"agp.risk": budget}))
    return Governor(listener, governor.plugins, governor.language)


def measure(rows: list[Row], governor: Governor, cross_fit: bool) -> None:
    folds = cross_fitted(rows, governor) if cross_fit else [(governor, rows)]
    lines = [("Budget", "CER", "reduction", "edits", "regressions", "edited rows", "worse")]
    for budget in BUDGETS:
        governors = [(under(budget, each), own) for each, own in folds]
        started = time.process_time()
        replayed = [each.replay(row) for each, own in governors for row in own]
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
    if not governor.listener.judge:  # A language model remembers its scores, so it would seem quick.
        speech = sum(row.identity.end - row.identity.start for row in rows)
        print(f"\n{1000 * seconds / speech:.1f} ms of CPU a second of sound")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--prior")
    parser.add_argument("--cross-fit", action="store_true")
    arguments = parser.parse_args()
    settings = Settings.load().override({"model.name": arguments.model, "agp.prior": arguments.prior})
    first, *_ = rows = list(read_rows(arguments.rows))
    folder, language = model_folder(settings), language_of(first)
    governor = Governor.load(settings, first.identity.model_id, folder, alphabet_of(first), language)
    measure(rows, governor, arguments.cross_fit)


if __name__ == "__main__":
    main()
