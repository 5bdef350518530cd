"""Check that constraints.txt pins everything, with wheels for each Python and platform that docs/install.md states.

One resolution covers them all. Nothing is installed.
"""

import subprocess
import sys
import tomllib
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from packaging.markers import Marker
from packaging.tags import compatible_tags, cpython_tags, mac_platforms
from packaging.utils import canonicalize_name, parse_wheel_filename

ROOT = Path(__file__).resolve().parents[1]
MINOR_VERSIONS = (11, 12, 13, 14)
_GLIBC = ["1", "2010", "2014", *(f"_2_{minor}" for minor in range(5, 29))]
# By system and machine: what Python calls the system, and the wheels that run there.
PLATFORMS = {
    ("Linux", "x86_64"): ("linux", [f"manylinux{glibc}_x86_64" for glibc in _GLIBC]),
    ("Linux", "aarch64"): ("linux", [f"manylinux{glibc}_aarch64" for glibc in _GLIBC]),
    ("Darwin", "arm64"): ("darwin", list(mac_platforms((14, 0), "arm64"))),
    ("Windows", "AMD64"): ("win32", ["win_amd64"]),
}
# Pure Python, and published only as source.
SOURCE_ONLY = ("srt",)
# These come with PyTorch's CUDA build, which chooses their versions.
CUDA = ("nvidia-", "cuda-", "triton")


def resolved() -> list[dict[str, Any]]:
    command = [
        sys.executable,
        "-m",
        "uv",
        "pip",
        "compile",
        "pyproject.toml",
        "--all-extras",
        "--system-certs",
    ]
    command += ["--constraint=constraints.txt", "--universal", f"--python-version=3.{MINOR_VERSIONS[0]}.0"]
    result = subprocess.run(
        [*command, "--format=pylock.toml"], cwd=ROOT, capture_output=True, encoding="utf-8"
    )
    if result.returncode:
        sys.exit(result.stderr)
    return [package for package in tomllib.loads(result.stdout)["packages"] if "version" in package]


def problems(packages: list[dict[str, Any]]) -> Iterator[str]:
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pinned = {canonicalize_name(line.partition("==")[0]) for line in lines}
    for minor, ((system, machine), (name, wheels)) in product(MINOR_VERSIONS, PLATFORMS.items()):
        target = {"python_version": f"3.{minor}", "python_full_version": f"3.{minor}.0", "sys_platform": name}
        target |= {"platform_system": system, "platform_machine": machine}
        target["os_name"] = "nt" if name == "win32" else "posix"
        usable = {
            *cpython_tags((3, minor), [f"cp3{minor}"], wheels),
            *compatible_tags((3, minor), None, wheels),
        }
        for package in packages:
            if "marker" in package and not Marker(package["marker"]).evaluate(target):
                continue
            pin = f"{package['name']}=={package['version']}"
            if package["name"] not in pinned and not pin.startswith(CUDA):
                yield f"Add {pin} to constraints.txt."
            files = (unquote(wheel["url"]).rpartition("/")[2] for wheel in package.get("wheels", ()))
            if package["name"] not in SOURCE_ONLY and not any(
                parse_wheel_filename(f)[3] & usable for f in files
            ):
                yield f"{pin} has no wheel for Python 3.{minor} on {system} {machine}."


if __name__ == "__main__":
    if found := sorted(set(problems(resolved()))):
        sys.exit("\n".join(found))
    print(f"Every pin has wheels for {len(MINOR_VERSIONS)} versions of Python on {len(PLATFORMS)} platforms.")
