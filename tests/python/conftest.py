import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def samples():
    return ROOT / "examples" / "data"


@pytest.fixture
def python():
    """Runs a new interpreter and gives its output. A hang is a failure."""

    def run(*arguments):
        line = [sys.executable, *map(str, arguments)]
        done = subprocess.run(line, capture_output=True, text=True, timeout=120, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def command(python):
    """Runs the `groupsynch` command and gives its JSON."""
    return lambda *arguments: json.loads(python("-m", "groupsynch", *arguments, "--json"))
