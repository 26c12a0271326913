"""Renders the stubs of the `fields` modules.

Each message gets two classes, whose attributes are the lenses that can follow it:

    class _GPUOptions_Lens(_Lens[_S, _A], metaclass=_ABCMeta):
        allowGrowth: _Lens[_S, bool]
    class _GPUOptions_Traversal(_Traversal[_S, _A], metaclass=_ABCMeta):
        allowGrowth: _Traversal[_S, bool]

A name whose type depends on its owner gets a class of its own, with overloads.
"""

from collections.abc import Iterable, Iterator

from codegen.model import FieldLens, Focus, MessageModel, Module, Package, Shape, Type
from codegen.render_lenses import lenses_by_name, pb_import
from codegen.source import Files, docstring, dunder_all, indented, python_file

LENS, TRAVERSAL = "Lens", "Traversal"
Reach = dict[Type, Focus]  # What a lens reaches from each of its owners.

_IMPORTS = [
    # The overloads of `set` overlap on purpose: see `_setters`.
    '# mypy: disable-error-code="overload-overlap"',
    "# pyright: reportOverlappingOverload=false",
    "import builtins as _py",
    "import collections.abc as _abc",
    "import typing as _t",
    "from abc import ABCMeta as _ABCMeta",
    "",
    "from tfconfig_msgs.lens import Lens as _Lens",
    "from tfconfig_msgs.lens import Traversal as _Traversal",
    "from tfconfig_msgs.lens import Update as _Update",
    "from tfconfig_msgs.lens import _Collects, _ContainerLens, _ContainerTraversal, _Gets",
]
_VARIABLES = [
    '_S = _t.TypeVar("_S", contravariant=True)',
    '_A = _t.TypeVar("_A")',
    '_B = _t.TypeVar("_B")',
]
_ARGUMENT = {LENS: "_Gets", TRAVERSAL: "_Collects"}
_SHAPES = {
    Shape.PLAIN: "{element}",
    Shape.MAYBE: "{element} | None",
    Shape.LIST: "_py.list[{element}]",
    Shape.TUPLE: "_py.tuple[{element}, ...]",
    Shape.DICT: "_py.dict[{key}, {element}]",
}


def render_lens_stubs(package: Package) -> Files:
    return {
        f"{package.directory}/fields/{module.stem}.pyi": _Stub(package, module).render()
        for module in package.modules
    }


class _Stub:
    def __init__(self, package: Package, module: Module) -> None:
        self._package = package
        self._module = module
        self._messages = {m.type: m for other in package.modules for m in other.messages}
        self._imports: set[str] = set()
        self._overloaded_names: dict[object, str] = {}
        self._overloaded_classes: list[list[str]] = []

    def render(self) -> str:
        chains = [
            self._chain_class(m, kind) for m in self._module.messages for kind in (LENS, TRAVERSAL)
        ]
        by_name = lenses_by_name(self._module)
        lenses = [self._attribute(name, owners, LENS) for name, owners in by_name.items()]
        return python_file(
            docstring(f"The lenses of {self._module.stem}.proto."),
            _IMPORTS + sorted(self._imports),
            dunder_all(by_name),
            _VARIABLES,
            *chains,
            *self._overloaded_classes,
            *lenses,
        )

    def _type(self, found: Type) -> str:
        if not found.module:
            return f"_py.{found.name}"
        self._imports.add(pb_import(self._package, found.module))
        return f"_{found.module}_pb2.{found.name}"

    def _union(self, types: Iterable[Type]) -> str:
        return " | ".join(map(self._type, types))

    def _value(self, focus: Focus) -> str:
        key = self._type(focus.key) if focus.key else ""
        return _SHAPES[focus.shape].format(element=self._type(focus.element), key=key)

    def _chain_name(self, message: Type, kind: str) -> str:
        name = f"_{message.name.replace('.', '_')}_{kind}"
        if message.module == self._module.stem:
            return name
        stem = message.module
        self._imports.add(f"from {self._package.name}.fields import {stem} as _{stem}_fields")
        return f"_{stem}_fields.{name}"

    def _optic(self, source: str, focus: Focus, kind: str) -> str:
        """The type of a lens or traversal from `source` to `focus`."""
        if inner := _element(focus):
            key, at = inner
            one = self._optic(source, at, kind)
            every = self._optic(source, Focus(Shape.PLAIN, focus.element), TRAVERSAL)
            whole = self._value(focus)
            return f"_Container{kind}[{source}, {whole}, {self._type(key)}, {one}, {every}]"
        base = self._chain_name(focus.element, kind) if focus.element.is_message else f"_{kind}"
        return f"{base}[{source}, {self._value(focus)}]"

    def _chain_class(self, message: MessageModel, kind: str) -> list[str]:
        body = []
        for lens in message.lenses:
            body += [
                f"{lens.name}: {self._optic('_S', lens.focus, kind)}",
                *docstring(lens.comment),
            ]
        heading = (
            f"class {self._chain_name(message.type, kind)}(_{kind}[_S, _A], metaclass=_ABCMeta):"
        )
        return [heading, *indented(body or ["..."])]

    def _attribute(self, name: str, owners: dict[Type, FieldLens], kind: str) -> list[str]:
        reach = {owner: lens.focus for owner, lens in owners.items()}
        return [f"{name}: {self._reaching(reach, kind)}", *docstring(_comment(owners))]

    def _reaching(self, reach: Reach, kind: str) -> str:
        """The type of a lens with these owners."""
        if len(foci := set(reach.values())) == 1:
            return self._optic(self._union(reach), foci.pop(), kind)
        identity = (frozenset(reach.items()), kind)
        if identity not in self._overloaded_names:
            name = self._overloaded_names[identity] = f"_By_Owner{len(self._overloaded_names)}"
            body = [*self._methods(reach, kind), *self._followers(reach, kind)]
            self._overloaded_classes.append([f"class {name}:", *indented(body)])
        return self._overloaded_names[identity]

    def _methods(self, reach: Reach, kind: str) -> Iterator[str]:
        groups = {f: [o for o in reach if reach[o] == f] for f in reach.values()}
        cases = [(self._union(owners), self._value(focus)) for focus, owners in groups.items()]
        if kind == LENS:
            yield from _overloads("get", [(f"message: {s}", a) for s, a in cases])
        yield from _overloads("collect", [(f"message: {s}", f"_py.list[{a}]") for s, a in cases])
        yield from _overloads("set", self._setters(reach))
        yield from _overloads(
            "modify", [(f"function: _abc.Callable[[{a}], {a}]", f"_Update[{s}]") for s, a in cases]
        )
        yield from _overloads(
            "then",
            [
                (
                    f"other: {_ARGUMENT[other]}[{self._onward(focus)}, _B]",
                    f"_{other}[{self._union(owners)}, _B]",
                )
                for other in dict.fromkeys([kind, TRAVERSAL])
                for focus, owners in groups.items()
            ],
        )

    def _onward(self, focus: Focus) -> str:
        return self._type(focus.element) if focus.shape is Shape.MAYBE else self._value(focus)

    def _setters(self, reach: Reach) -> list[tuple[str, str]]:
        """The first overload that fits wins, so each names every owner that takes its value."""
        cases = []
        if clearable := [owner for owner, focus in reach.items() if focus.shape is Shape.MAYBE]:
            cases.append(("value: None", f"_Update[{self._union(clearable)}]"))
        for focus in sorted(dict.fromkeys(reach.values()), key=_numeric_width):
            owners = [owner for owner, other in reach.items() if _accepts(other, focus)]
            cases.append((f"value: {self._value(focus)}", f"_Update[{self._union(owners)}]"))
        return cases

    def _followers(self, reach: Reach, kind: str) -> Iterator[str]:
        by_name: dict[str, dict[Type, FieldLens]] = {}
        by_key: dict[Type, Reach] = {}
        elements: Reach = {}
        for owner, focus in reach.items():
            if inner := _element(focus):
                by_key.setdefault(inner[0], {})[owner] = inner[1]
                elements[owner] = Focus(Shape.PLAIN, focus.element)
            elif focus.element.is_message:
                for lens in self._messages[focus.element].lenses:
                    by_name.setdefault(lens.name, {})[owner] = lens
        if elements:
            cases = [
                (f"key: {self._type(k)}", self._reaching(at, kind)) for k, at in by_key.items()
            ]
            yield from _overloads("at", cases)
            yield f"each: {self._reaching(elements, TRAVERSAL)}"
        for name, owners in by_name.items():
            yield from self._attribute(name, owners, kind)


def _element(focus: Focus) -> tuple[Type, Focus] | None:
    """For a container, the key that `at` takes and what it reaches."""
    if focus.key:
        return focus.key, Focus(Shape.MAYBE, focus.element)
    if focus.shape in (Shape.LIST, Shape.TUPLE):
        return Type("int"), Focus(Shape.PLAIN, focus.element)
    return None


def _numeric_width(focus: Focus) -> int:
    """To a type checker a bool or an enum value is an int, and an int is a float. Else 0."""
    if _element(focus) or focus.element.is_message:
        return 0
    return (
        1 if focus.element.module else {"bool": 1, "int": 2, "float": 3}.get(focus.element.name, 0)
    )


def _accepts(field: Focus, value: Focus) -> bool:
    if field.shape is Shape.PLAIN and value.shape is Shape.MAYBE:
        return False
    same = field.element == value.element and not _element(field) and not _element(value)
    return field == value or same or 0 < _numeric_width(value) < _numeric_width(field)


def _overloads(name: str, cases: list[tuple[str, str]]) -> Iterator[str]:
    for parameter, result in cases:
        if len(cases) > 1:
            yield "@_t.overload"
        yield f"def {name}(self, {parameter}, /) -> {result}: ..."


def _comment(owners: dict[Type, FieldLens]) -> str:
    comments = {owner.name: lens.comment for owner, lens in owners.items() if lens.comment}
    if len(set(comments.values())) == 1:
        return next(iter(comments.values()))
    return "\n\n".join(f"{owner}: {comment}" for owner, comment in comments.items())
