"""Install the project in a new environment outside the checkout, and use it with no program on PATH.

python scripts/check_install.py                   from a wheel that is built now
python scripts/check_install.py git+file://$PWD   from this source instead
"""

import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from os import environ
from pathlib import Path

import httpx

ROOT = Path(__file__).resolve().parents[1]
UV = [sys.executable, "-m", "uv", "--quiet", "--system-certs"]
PINS = ["--constraint", str(ROOT / "constraints.txt")]


class Installation:
    def __init__(self, folder: Path) -> None:
        self.folder, self.programs = folder, folder / "env/bin"
        self.variables = {name: value for name, value in environ.items() if name != "PYTHONPATH"} | {
            "PATH": ""
        }
        subprocess.run([*UV, "venv", "--python", sys.executable, folder / "env"], check=True)
        self.options = ["--python", str(self.programs / "python")]
        # As in the Makefile, pip takes torch, so that it honours a local CPU build or index.
        pip = [sys.executable, "-m", "pip", *self.options, "install", "--quiet", "--no-compile", "--no-deps"]
        subprocess.run([*pip, *PINS, "torch"], check=True)

    def install(self, *requirements: str) -> None:
        # With no pins, since a user's pip takes the newest releases that pyproject.toml allows.
        subprocess.run([*UV, "pip", "install", *self.options, *requirements], check=True, cwd=self.folder)

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [self.programs / "nko", *arguments],
            cwd=self.folder,
            env=self.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def output(self, *arguments: str) -> str:
        return self.start(*arguments).communicate()[0]


def expect(pattern: str, text: str) -> re.Match[str]:
    return re.search(pattern, text) or sys.exit(f"Expected {pattern} in:\n{text}")


def check_demo(installation: Installation) -> None:
    said = ""
    with installation.start("demo", "--port", "0", "--corpus", "corpus.db") as demo:
        try:
            while "http://" not in said and demo.stdout and (line := demo.stdout.readline()):
                said += line
            with httpx.Client(
                base_url=expect(r"http://\S+", said)[0], timeout=120, trust_env=False
            ) as client:
                expect("gradio", client.get("/en/").raise_for_status().text)
                token = client.post("/recordings/example").raise_for_status().json()
                deadline = time.monotonic() + 120
                while (
                    not (text := client.get(f"/recordings/{token}/text").text) and time.monotonic() < deadline
                ):
                    time.sleep(0.2)
                expect("[ߊ-ߧ]", text)
        finally:
            demo.send_signal(signal.SIGINT)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        installation = Installation(folder := Path(name))
        if not (sources := sys.argv[1:]):
            subprocess.run([*UV, "build", "--wheel", "--out-dir", folder, ROOT], check=True)
            sources = [str(wheel) for wheel in folder.glob("*.whl")]
        installation.install(*sources)
        (example,) = folder.glob("env/lib/*/site-packages/nko_workbench/assets/example.opus")
        expect(
            "00:00:0.* --> .*\n.*[ߊ-ߧ]", installation.output("transcribe", str(example), "--format", "srt")
        )
        installation.install(*shlex.split(expect("pip install (.+)", installation.output("demo"))[1]))
        check_demo(installation)
    print("nko transcribe and nko demo work in a new environment.")


if __name__ == "__main__":
    main()
