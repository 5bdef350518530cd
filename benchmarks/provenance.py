"""Does the provenance score rank rows by their errors? Give it saved rows that have references.

python benchmarks/provenance.py ROWS
"""

import sys

import numpy as np

from nko_workbench.corpus.provenance import provenance_score
from nko_workbench.evaluation.results import Result
from nko_workbench.formats.predictions import read_any

rows = sorted((row for row in read_any(sys.argv[1]) if row.asr.reference), key=provenance_score)
for third in np.array_split(np.arange(len(rows)), 3):
    own = [rows[place] for place in third]
    results = [Result.of(row) for row in own]
    cer = sum(each.edits for each in results) / sum(len(each.reference) for each in results)
    print(
        f"score {provenance_score(own[0]):.2f} to {provenance_score(own[-1]):.2f}: {len(own)} rows, CER {cer:.1%}"
    )
