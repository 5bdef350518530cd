import subprocess
import sys
from pathlib import Path


def test_a_part_that_fails_is_named_and_the_next_still_runs(tmp_path):
    bench = Path(__file__).parents[1] / "benchmarks/speed"
    command = [sys.executable, bench, tmp_path / "no-data", "long", "scoring", "--scale", "0.001"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 1
    assert done.stderr.endswith("These parts failed: long.\n")
    assert "| CER and WER of 300 rows |" in done.stdout
