"""The manual's code runs and prints what it says, and the stubs match the module."""

import doctest
import re
import shutil
from pathlib import Path

import pytest

import groupsynch as gs


@pytest.mark.parametrize(
    "name",
    [
        "../README.md",
        "python.md",
        "batches.md",
        "poses.md",
        "cryo-em.md",
        "matching.md",
        "registration.md",
        "signed-networks.md",
        "writing-an-estimator.md",
    ],
)
def test_the_manuals_code_prints_what_its_comments_say(
    name, samples, python, tmp_path, monkeypatch
):
    page = (Path(__file__).parents[2] / "docs" / name).read_text(encoding="utf-8")
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    shutil.copytree(samples, tmp_path / "examples" / "data")
    (tmp_path / "manual.py").write_text(code, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    expected = re.findall(r"print\(.*\)  # (.*)", code)
    assert expected
    assert python("manual.py").splitlines() == expected


def test_the_packages_example_holds():
    assert doctest.testmod(gs) == (0, 2)


def test_the_stubs_describe_the_native_module(python):
    assert "Success" in python("-m", "mypy.stubtest", "groupsynch._native")
