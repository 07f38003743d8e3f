"""Checks that includes and imports go one way. usage: layers.py [ROOT]"""

from __future__ import annotations

import ast
import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The folders of engine/src. Each may include only itself and those before it.
LAYERS = [
    *("simd", "storage", "rules", "schedule", "kernels", "kernels/strings", "kernels/stages"),
    *("kernels/rows", "kernels/products", "kernels/recording", "kernels/gradients"),
    *("kernels/centered", "kernels/targets"),
    *("runtime", "symmetry", "passes", "sums", "matrices", "files", "products"),
    *("device", "device/thrust", "loop"),
    *("methods", "methods/symmetry", "methods/centered", "methods/propagation"),
    *("methods/live", "methods/ground"),
    *(
        "methods/surrogate",
        "methods/gradient",
        "methods/echo",
        "methods/solvers",
        "methods/solvers/continuous",
    ),
    *("methods/physics", "methods/chemistry", "methods/estimate"),
]
# Kernels know no thread, rank or budget, also through the headers that they include.
NOT_FOR_KERNELS = re.compile(r"oneapi/|paulium/transport/|paulium/engine/(?!info)|thread$")


def _includes(path: Path) -> list[str]:
    return re.findall(r'^\s*#\s*include\s*["<]([^">]+)', path.read_text(), re.MULTILINE)


def engine_faults(source: Path) -> Iterator[str]:
    for path in sorted(source.rglob("*.[ch]pp")):
        name = path.relative_to(source)
        folder = name.parent.as_posix()
        if folder not in LAYERS:
            yield f"{name}: its folder has no place among the layers"
            continue
        allowed = LAYERS[: LAYERS.index(folder) + 1]
        for header in _includes(path):
            ours = (source / header).exists() or ".." in header
            if ours and Path(header).parent.as_posix() not in allowed:
                yield f"{name}: {folder} must not include {header}"
        seen: set[str] = set()
        waiting = [path] if name.parts[0] == "kernels" else []
        while waiting:
            for header in set(_includes(waiting.pop())) - seen:
                seen.add(header)
                if NOT_FOR_KERNELS.match(header):
                    yield f"{name}: a kernel must not reach {header}"
                elif (source / header).is_file():
                    waiting.append(source / header)


def package_faults(package: Path) -> Iterator[str]:
    """Imports inside functions, and those for type checkers, count too."""
    modules = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in package.rglob("*.py")
    }
    graph: dict[str, set[str]] = {name: set() for name in modules}
    for name, path in modules.items():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                graph[name].update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level:
                yield f"{name}: imports must be absolute"
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    inner = f"{node.module}.{alias.name}"
                    is_module = inner in modules or alias.name == "_core"
                    graph[name].add(inner if is_module else str(node.module))
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield "an import cycle: " + " imports ".join(reversed(error.args[1]))


def main() -> None:
    root = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1]
    faults = [*engine_faults(root / "engine/src"), *package_faults(root / "python/paulium")]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
