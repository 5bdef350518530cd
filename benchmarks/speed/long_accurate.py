"""The long recording again, with the larger model. It is a part of its own, since it takes the longest."""

from functools import partial

import long

measure = partial(long.measure, model="accurate", megabytes=1500)
