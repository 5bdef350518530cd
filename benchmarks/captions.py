"""How often a drawn caption is found, and how often one is seen in a bare frame.

python benchmarks/captions.py TEXT FRAMES...

TEXT has lines of N'Ko. FRAMES are videos or pictures with no text in them. Each is cropped in 20 ways.
"""

import io
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from nko_workbench.corpus.scenes.captions import has_caption
from nko_workbench.corpus.scenes.frames import frame_at
from nko_workbench.files import read_text
from nko_workbench.ocr.captions import degraded, with_caption
from nko_workbench.ocr.lines import Typeface

CROPS = 20
random, typeface, lines = np.random.default_rng(0), Typeface(), read_text(sys.argv[1]).splitlines()
total = np.zeros(2, int)
for path in map(Path, sys.argv[2:]):
    still = path.suffix in (".jpg", ".jpeg", ".png")
    whole = Image.open(path).convert("RGB") if still else Image.fromarray(frame_at(path, 1))
    seen = np.zeros(2, int)
    for _ in range(CROPS):
        width = min(whole.width, whole.height * 16 / 9) * random.uniform(0.6, 1)
        left, top = random.uniform(0, [whole.width - width, whole.height - width * 9 / 16])
        bare = whole.resize((854, 480), box=(left, top, left + width, top + width * 9 / 16))
        words, size = random.choice(lines).split()[: random.integers(3, 9)], int(random.integers(21, 33))
        captioned, _ = with_caption(bare, typeface.ink(" ".join(words), size), random)
        copies = (Image.open(io.BytesIO(degraded(frame, random))) for frame in (captioned, bare))
        seen += [has_caption(np.asarray(copy)) for copy in copies]
    total += seen
    print(f"{path.name}: found {seen[0]}, false alarms {seen[1]}")
print(f"Of {CROPS * len(sys.argv[2:])} each: found {total[0]}, false alarms {total[1]}")
