"""Environments for the peers that cannot be installed beside our package."""

import subprocess
import sys
from pathlib import Path

import virtualenv

HERE = Path(__file__).resolve().parent
# tensorflow-addons has no build past Python 3.11.
_PYTHONS = {"addons": "3.11"}


def interpreter(name: str | None) -> Path:
    """The Python that has `peers/NAME.txt` installed, made on first use; without a name, this one."""
    if name is None:
        return Path(sys.executable)
    folder, requirements = HERE / ".environments" / name, HERE / "peers" / f"{name}.txt"
    python, installed = folder / "bin/python", folder / "installed.txt"
    if not installed.exists() or installed.read_text() != requirements.read_text():
        print(f"Installing {requirements.name} into {folder}", file=sys.stderr)
        virtualenv.cli_run([str(folder), "--clear", "--python", _PYTHONS.get(name, sys.executable)])
        subprocess.run([python, "-m", "pip", "install", "-qr", requirements], check=True, stdout=sys.stderr)
        installed.write_text(requirements.read_text())
    return python
