"""Learn the packaged tone tables again: python scripts/learn_tones.py ../shared/data/text"""

import argparse
from pathlib import Path

from nko_workbench.files import packaged, write_text
from nko_workbench.script.reading import UNMARKED_FILE
from nko_workbench.script.tones.fitting import learn_tones, unmarked_words
from nko_workbench.script.tones.model import MODEL_FILE

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("texts", type=Path, help="The folder that holds the sources in assets/tones/README.md.")
folder = parser.parse_args().texts
model = learn_tones(folder)
model.save(packaged(MODEL_FILE))
write_text(packaged(UNMARKED_FILE), "".join(f"{word}\n" for word in unmarked_words(model, folder)))
