import json

import pytest


@pytest.fixture
def write_lines(tmp_path):
    """Write NeMo-style lines to a file of this name."""

    def write(name, lines):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
        return path

    return write
