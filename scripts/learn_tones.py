"""Learn the packaged tone tables again: python scripts/learn_tones.py ../shared/data/text"""

import argparse
from pathlib import Path

from nko_workbench.files import packaged
from nko_workbench.script.tones.fitting import learn_tones
from nko_workbench.script.tones.model import MODEL_FILE

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("texts", type=Path, help="The folder that holds the sources in assets/tones/README.md.")
folder = parser.parse_args().texts
learn_tones(folder).save(packaged(MODEL_FILE))
