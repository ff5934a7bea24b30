"""The Rust sources can be read in order: no files import one another in a circle."""

import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOURCES = [ROOT / "src", *sorted(ROOT.glob("synch-*/src"))]
ITEM = re.compile(
    r"^(?:pub(?:\(\w+\))? )?(?:const )?(?:struct|enum|trait|fn|const|static|type|macro_rules!) (\w+)",
    re.MULTILINE,
)
USE = re.compile(r"^\s*(pub(?:\(\w+\))? )?use ([^;]+);", re.MULTILINE)
PATH = re.compile(r"\b[a-z_]+(?:::\w+)+")


def spelt_out(tree):
    """The paths in a `use` tree such as `a::{b, c::{d, e}}`."""
    tree = re.sub(r"\s+as \w+|\s+", "", tree)
    while group := re.search(r"([\w:]*)\{([^{}]*)\}", tree):
        paths = (group[1] + name for name in group[2].split(",") if name)
        tree = tree[: group.start()] + ",".join(paths) + tree[group.end() :]
    return [tuple(path.removesuffix("::self").split("::")) for path in tree.split(",")]


class Crate:
    def __init__(self, folder):
        self.code = {}
        for file in folder.rglob("*.rs"):
            module = file.relative_to(folder).with_suffix("").parts
            if "tests" not in module and module != ("main",):
                text = re.sub(r"//.*", "", file.read_text()).split("#[cfg(test)]\nmod tests {")[0]
                self.code[module[:-1] if module[-1] in ("mod", "lib") else module] = text

    def home(self, module, path):
        """The module that defines what `path` names in `module`, following re-exports."""
        if not path or path[0] in ITEM.findall(self.code[module]):
            return module
        steps = {"crate": (), "self": module, "super": module[:-1]}
        if (inner := steps.get(path[0], (*module, path[0]))) in self.code:
            return self.home(inner, path[1:])
        for _, tree in USE.findall(self.code[module]):
            for used in spelt_out(tree):
                if used[-1] == path[0] != used[0]:
                    return self.home(module, used + path[1:])
        return None

    def imports(self, module):
        code = self.code[module]
        used = [
            path for public, tree in USE.findall(code) if not public for path in spelt_out(tree)
        ]
        named = [tuple(path.split("::")) for path in PATH.findall(USE.sub("", code))]
        return {self.home(module, path) for path in used + named} - {None, module}


@pytest.mark.parametrize("folder", SOURCES, ids=lambda folder: folder.parent.name)
def test_no_files_import_one_another_in_a_circle(folder):
    crate = Crate(folder)
    imports = {module: crate.imports(module) for module in crate.code}
    assert any(imports.values())
    graphlib.TopologicalSorter(imports).prepare()
