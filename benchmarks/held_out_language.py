"""What more speech and more rounds of self-training do, for a language that a small head has never heard.

The head learns Kinyarwanda, Yoruba and Twi. It then teaches itself Swahili under a prior from other Swahili sentences,
and is tested on sentences that are in neither.

python benchmarks/held_out_language.py DATA FOLDER
"""

import logging
import sys
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

from nko_workbench.acoustic.config import PRESETS
from nko_workbench.acoustic.model import Model
from nko_workbench.agp.calibration.folder import build_prior
from nko_workbench.experiments.harness.sounds import for_the_bridge
from nko_workbench.manifests import read_manifest
from nko_workbench.settings import Settings
from nko_workbench.splits import shuffled
from nko_workbench.training.examples import clip_examples
from nko_workbench.training.runs import train
from nko_workbench.training.teaching.speech import gather
from nko_workbench.training.teaching.teacher import Teacher
from nko_workbench.training.validation import cer_of_texts

HEARD_MINUTES = {"kinyarwanda": 25, "yoruba": 10, "twi": 10}
MINUTES, ROUNDS, TEST_MINUTES = (4, 15, 60), 6, 6


def clips_of(data, name):
    """One clip for each sentence, with its text in Bambara's letters, so that word breaks are learned too."""
    clips = {clip.text: clip for clip in read_manifest(data / "african" / name / "manifest.jsonl")}.values()
    respelt = [replace(clip, text=for_the_bridge(clip.text, clip.language), language=None) for clip in clips]
    return shuffled(respelt, seed=0)


def first(items, minutes, seconds=lambda clip: clip.duration):
    totals = accumulate(map(seconds, items))
    return [item for item, total in zip(items, totals, strict=True) if total <= 60 * minutes]


def spelt_out(clips):
    return [clip for clip in clips if clip.duration < 30 and clip.text.replace(" ", "").isalpha()]


def errors(teacher, model, test):
    heard = list(teacher.predict(model, test))
    ways = (lambda posteriors: posteriors.greedy(), teacher.judge.best_reading)
    rates = (cer_of_texts(((each, read(own)) for each, own in heard), model.alphabet) for read in ways)
    return " / ".join(f"{100 * rate:.1f}" for rate in rates)


def main(data, folder):
    logging.disable(logging.WARNING)
    settings = Settings.load().override(
        {"training.epochs": 6, "training.learning_rate": 0.004, "training.batch_seconds": 16}
    )
    swahili = clips_of(data, "swahili")
    test = first(spelt_out(swahili), TEST_MINUTES)
    heard = first([clip for clip in swahili if clip not in test], 1.1 * max(MINUTES))
    lines = [clip.text for clip in swahili + clips_of(data, "swahili_radio") if clip not in test + heard]
    if not folder.exists():
        clips = [
            clip
            for name, minutes in HEARD_MINUTES.items()
            for clip in first(spelt_out(clips_of(data, name)), minutes)
        ]
        config = PRESETS["base"].model_copy(update={"head": PRESETS["tiny"].head})
        print(train(clips, folder, settings, config).summary)
    model = Model.load(folder, settings)
    (folder / "prior.safetensors").unlink()
    build_prior(lines, folder, model.alphabet, "swh")
    teacher, tests = Teacher(model, settings), clip_examples(test)
    teacher.cache.fill(tests)
    speech = gather(
        [replace(clip, text=None) for clip in heard], model, settings, 60 * max(MINUTES)
    ).unwritten
    print(f"The prior has {len(' '.join(lines).split())} words. The test has {len(tests)} sentences.")
    print(f"CER, raw / the search's best reading. Before: {errors(teacher, model, tests)}", flush=True)
    for minutes in MINUTES:
        pupil, part = model, first(speech, minutes, lambda example: example.seconds)
        for number in range(1, ROUNDS + 1):
            pupil = teacher.after_round(pupil, teacher.read(pupil, part), number)
            print(f"{minutes} minutes, round {number}: {errors(teacher, pupil, tests)}", flush=True)
    teacher.drop_checkpoints()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
