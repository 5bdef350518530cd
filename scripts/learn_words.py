"""Learn the packaged word tables again: python scripts/learn_words.py ../shared/data/text"""

import argparse
from pathlib import Path

from nko_workbench.files import packaged, writing
from nko_workbench.script.standard.fitting import all_cognates
from nko_workbench.script.standard.forms import COGNATES_FILE
from nko_workbench.script.words.fitting import learn_vocabulary
from nko_workbench.script.words.vocabulary import VOCABULARY_FILE, vocabulary_lines

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("texts", type=Path, help="The folder that holds the sources in assets/words/README.md.")
folder = parser.parse_args().texts
with writing(packaged(VOCABULARY_FILE), backup=False) as file:
    file.write(vocabulary_lines(learn_vocabulary(folder)))
cognates = all_cognates(folder)
with writing(packaged(COGNATES_FILE), backup=False) as file:
    file.writelines(f"{word}\t{form}\n" for word, form in sorted(cognates.items()))
