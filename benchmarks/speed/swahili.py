"""Real connected speech to adapt on. There is none in Bambara here, so a shipped model is given Swahili words."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from nko_workbench.acoustic.hub import model_folder
from nko_workbench.agp.calibration.calibration import CALIBRATION_FILE, Calibration
from nko_workbench.agp.calibration.folder import fit_prior
from nko_workbench.evidence.posteriors import NKO_ALPHABET
from nko_workbench.experiments.harness.sounds import for_the_bridge
from nko_workbench.prior.prior import PRIOR_FILE


def with_swahili_prior(model: str, sentences: Iterable[str], folder: Path) -> Path:
    """A copy of the model with the same weights and gate, which takes no speech for another language."""
    shutil.copytree(model_folder(model), folder, ignore=shutil.ignore_patterns("calibration*", PRIOR_FILE))
    prior = fit_prior((for_the_bridge(sentence, "swh") for sentence in sentences), NKO_ALPHABET, "swh")
    prior.save(folder / PRIOR_FILE)
    gate = Calibration.load(model_folder(model) / CALIBRATION_FILE)
    gate.replace(prior_id=prior.digest, usual_misfit=None).save(folder / CALIBRATION_FILE)
    return folder
