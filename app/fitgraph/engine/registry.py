"""The node types that are installed. A graph file can never add to them."""

import importlib
import importlib.util
import pkgutil
import sys
from collections.abc import Iterable, Iterator
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from fitgraph.runtime.errors import FitgraphError
from fitgraph.sdk import NodeSpec
from fitgraph.sdk.decorator import Declaration, declaration_of

ENTRY_POINT_GROUP = "fitgraph.nodes"
BUILT_IN = "fitgraph"


class Registry:
    """Node types by name. `warnings` tells of plug-ins that failed to load."""

    def __init__(self) -> None:
        self._declared: dict[str, Declaration] = {}
        self._packages: dict[str, str] = {}
        self.warnings: list[str] = []
        self.files: list[Path] = []

    @classmethod
    def installed(cls, files: Iterable[Path] = ()) -> "Registry":
        """The built-in nodes, then plug-ins, then those in the user's own Python files."""
        registry = cls()
        entries = entry_points(group=ENTRY_POINT_GROUP)
        for entry in sorted(entries, key=lambda entry: (entry.name != BUILT_IN, entry.name)):
            if entry.name == BUILT_IN:
                registry._add_package(entry.load(), BUILT_IN)
                continue
            package = entry.dist.name if entry.dist else entry.name
            try:
                registry._add_package(entry.load(), package)
            except (Exception, SystemExit) as error:
                registry._failed(package, error)
        for file in files:
            registry.add_file(file)
        return registry

    def add(self, function: object, package: str) -> None:
        """Register a function that `@node` describes. Anything else is passed over."""
        declaration = declaration_of(function)
        if declaration is None:
            return
        if package != BUILT_IN:
            declaration.spec  # noqa: B018  (a bad signature must fail here, as a warning)
            known = self._declared.get(declaration.type, declaration)
            # A notebook cell or a user's file may be run again after an edit.
            same_name = known.function.__name__ == declaration.function.__name__
            if same_name and self._packages.get(declaration.type) == package:
                self._declared[declaration.type] = declaration
        if self._declared.setdefault(declaration.type, declaration) is not declaration:
            owner = self._packages[declaration.type]
            self.warnings.append(
                f'The node "{declaration.type}" of {package} is left out: {owner} has that name.'
            )
        self._packages.setdefault(declaration.type, package)

    def get(self, type_: str) -> NodeSpec | None:
        declaration = self._declared.get(type_)
        return declaration.spec if declaration else None

    def __getitem__(self, type_: str) -> NodeSpec:
        return self._declared[type_].spec

    def __iter__(self) -> Iterator[NodeSpec]:
        return (declaration.spec for declaration in self._declared.values())

    @property
    def types(self) -> list[str]:
        return list(self._declared)

    @property
    def function_names(self) -> dict[str, str]:
        """The type that each function name stands for. The first to load keeps a name."""
        return {d.function.__name__: type_ for type_, d in reversed(self._declared.items())}

    def copy(self) -> "Registry":
        """The same nodes, in a registry that can be added to by itself."""
        other = Registry()
        other._declared, other._packages = dict(self._declared), dict(self._packages)
        return other

    def package_of(self, type_: str) -> str | None:
        return self._packages.get(type_)

    def _add_package(self, root: ModuleType, package: str) -> None:
        """Modules named with a leading underscore are left for their nodes to import."""
        for member in (root, *vars(root).values()):
            self.add(member, package)
        for found in pkgutil.iter_modules(getattr(root, "__path__", [])):
            if not found.name.startswith("_"):
                self._add_package(importlib.import_module(f"{root.__name__}.{found.name}"), package)

    def add_file(self, file: Path) -> None:
        """Run a user's own Python file, and register its nodes."""
        spec = importlib.util.spec_from_file_location(f"fitgraph_user_{file.stem}", file)
        if not file.is_file() or spec is None or spec.loader is None:
            raise FitgraphError(f"{file} is not a Python file. Check the path.")
        self.files.append(file.absolute())
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
            self._add_package(module, file.name)
        except (Exception, SystemExit) as error:
            self._failed(file.name, error)

    def _failed(self, package: str, error: BaseException) -> None:
        self.warnings.append(
            f"The plug-in {package} could not be loaded ({type(error).__name__}: {error}). "
            "Its nodes open as placeholders."
        )
