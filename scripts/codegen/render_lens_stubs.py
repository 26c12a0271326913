"""Renders the stubs of the `fields` modules.

Each message gets two classes, whose attributes are the lenses that can follow it:

    class _GPUOptions_Lens(_Lens[_S, _A], metaclass=_ABCMeta):
        def where(self, predicate: ...) -> _GPUOptions_Traversal[_S, _A]: ...
        allowGrowth: _Lens[_S, bool]
    class _GPUOptions_Traversal(_Traversal[_S, _A], metaclass=_ABCMeta):
        allowGrowth: _Traversal[_S, bool]

A message that some field holds gets two more, which add `present`.
A name whose type depends on its owner gets a class of its own, with overloads.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from codegen.model import FieldLens, Focus, MessageModel, Module, Package, Shape, Type
from codegen.render_lenses import lenses_by_name, pb_import
from codegen.source import Files, docstring, dunder_all, indented, python_file

LENS, TRAVERSAL = "Lens", "Traversal"
FocusByOwner = dict[Type, Focus]  # An owner is a message that has the lens's field.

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
    "from tfconfig_msgs.lens import _Collects, _Gets",
    "from tfconfig_msgs.lens import _CanBeAbsent, _MaybeLens, _MaybeTraversal",
    "from tfconfig_msgs.lens import _ListLens, _ListTraversal, _MapLens, _MapTraversal",
]
_VARIABLES = [
    '_S = _t.TypeVar("_S", contravariant=True)',
    '_A = _t.TypeVar("_A")',
    '_B = _t.TypeVar("_B")',
]
_THEN_ARGUMENT = {LENS: "_Gets", TRAVERSAL: "_Collects"}
_SHAPES = {
    Shape.PLAIN: "{element}",
    Shape.MAYBE: "{element} | None",
    Shape.ELEMENT: "{element}",
    Shape.LIST: "_py.list[{element}]",
    Shape.TUPLE: "_py.tuple[{element}, ...]",
    Shape.DICT: "_py.dict[{key}, {element}]",
}
# A type checker takes a bool or an enum value for an int, and an int for a float.
_NUMERIC_RANKS = {"bool": 1, "int": 2, "float": 3}
_NOT_NUMERIC = 0
_CAN_BE_ABSENT = Shape.MAYBE, Shape.ELEMENT


class _Indexing(NamedTuple):
    """What a container's `at` takes, and what it reaches."""

    key: Type
    focus: Focus


class _Signature(NamedTuple):
    parameter: str
    result: str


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
        held = {lens.focus.element for m in self._messages.values() for lens in m.lenses}
        maybes = [
            self._maybe_class(m.type, kind)
            for m in self._module.messages
            for kind in (LENS, TRAVERSAL)
            if m.type in held
        ]
        by_name = lenses_by_name(self._module)
        lenses = [self._attribute(name, owners, LENS) for name, owners in by_name.items()]
        return python_file(
            docstring(f"The lenses of {self._module.stem}.proto."),
            _IMPORTS + sorted(self._imports),
            dunder_all(by_name),
            _VARIABLES,
            *chains,
            maybes,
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
        if indexing := _indexing(focus):
            parameters = [source, self._value(focus), self._type(focus.key or focus.element)]
            if kind == LENS:
                parameters.append(self._optic(source, indexing.focus, LENS))
            parameters.append(self._optic(source, indexing.focus, TRAVERSAL))
            parameters.append(self._optic(source, Focus(Shape.PLAIN, focus.element), TRAVERSAL))
            return f"_{'Map' if focus.key else 'List'}{kind}[{', '.join(parameters)}]"
        parameters = [source, self._value(focus)]
        if focus.shape in _CAN_BE_ABSENT:
            kind = f"Maybe{kind}"
            if not focus.element.is_message:
                parameters.append(self._present(source, focus))
        base = self._chain_name(focus.element, kind) if focus.element.is_message else f"_{kind}"
        return f"{base}[{', '.join(parameters)}]"

    def _present(self, source: str, focus: Focus) -> str:
        return self._optic(source, Focus(Shape.PLAIN, focus.element), TRAVERSAL)

    def _maybe_class(self, message: Type, kind: str) -> str:
        present = self._present("_S", Focus(Shape.PLAIN, message))
        bases = f"{self._chain_name(message, kind)}[_S, _A], _CanBeAbsent[{present}]"
        return (
            f"class {self._chain_name(message, f'Maybe{kind}')}({bases}, metaclass=_ABCMeta): ..."
        )

    def _chain_class(self, message: MessageModel, kind: str) -> list[str]:
        filtered = f"{self._chain_name(message.type, TRAVERSAL)}[_S, _A]"
        body = [
            f"def where(self, predicate: _abc.Callable[[_A], _py.object], /) -> {filtered}:",
            *indented(docstring("The traversal of those messages for which `predicate` is true.")),
        ]
        for lens in message.lenses:
            body += [
                f"{lens.name}: {self._optic('_S', lens.focus, kind)}",
                *docstring(lens.comment),
            ]
        heading = (
            f"class {self._chain_name(message.type, kind)}(_{kind}[_S, _A], metaclass=_ABCMeta):"
        )
        return [heading, *indented(body)]

    def _attribute(self, name: str, owners: dict[Type, FieldLens], kind: str) -> list[str]:
        foci = {owner: lens.focus for owner, lens in owners.items()}
        return [f"{name}: {self._lens_type(foci, kind)}", *docstring(_comment(owners))]

    def _lens_type(self, foci: FocusByOwner, kind: str) -> str:
        """The type of a lens with these owners: a class of its own if their foci differ."""
        distinct = set(foci.values())
        if len(distinct) == 1:
            return self._optic(self._union(foci), distinct.pop(), kind)
        key = (frozenset(foci.items()), kind)
        if key not in self._overloaded_names:
            # Named before its body is rendered, as a recursive message leads back here.
            name = f"_By_Owner{len(self._overloaded_names)}"
            self._overloaded_names[key] = name
            body = [*self._methods(foci, kind), *self._chained_members(foci, kind)]
            self._overloaded_classes.append([f"class {name}:", *indented(body)])
        return self._overloaded_names[key]

    def _methods(self, foci: FocusByOwner, kind: str) -> Iterator[str]:
        """Each method has an overload for each distinct focus."""
        sources = {
            focus: self._union(owner for owner in foci if foci[owner] == focus)
            for focus in foci.values()
        }
        get, collect, modify, where = [], [], [], []
        for focus, source in sources.items():
            value = self._value(focus)
            get.append(_Signature(f"message: {source}", value))
            collect.append(_Signature(f"message: {source}", f"_py.list[{value}]"))
            function = f"_abc.Callable[[{value}], {value}]"
            modify.append(_Signature(f"function: {function}", f"_Update[{source}]"))
        for focus in _widest_first(sources):
            predicate = f"_abc.Callable[[{self._value(focus)}], _py.object]"
            filtered = self._optic(sources[focus], focus, TRAVERSAL)
            where.append(_Signature(f"predicate: {predicate}", filtered))
        if kind == LENS:
            yield from _overloads("get", get)
        yield from _overloads("collect", collect)
        yield from _overloads("set", self._setters(foci))
        yield from _overloads("modify", modify)
        yield from _overloads("where", where)
        yield from _overloads("append", self._appenders(foci))
        yield from _overloads("then", self._compositions(sources, kind))

    def _compositions(self, sources: dict[Focus, str], kind: str) -> list[_Signature]:
        """`then` gives a lens only where both sides are lenses."""
        result_kinds = [LENS, TRAVERSAL] if kind == LENS else [TRAVERSAL]
        signatures = []
        for result_kind in result_kinds:
            for focus in _widest_first(sources):
                source = sources[focus]
                other = f"{_THEN_ARGUMENT[result_kind]}[{self._present_value(focus)}, _B]"
                signatures.append(_Signature(f"other: {other}", f"_{result_kind}[{source}, _B]"))
        return signatures

    def _present_value(self, focus: Focus) -> str:
        """The focus's type without `| None`."""
        return self._type(focus.element) if focus.shape is Shape.MAYBE else self._value(focus)

    def _setters(self, foci: FocusByOwner) -> list[_Signature]:
        """The first overload that fits wins, so each names every owner that takes its value."""
        signatures = []
        if clearable := [owner for owner, focus in foci.items() if focus.shape is Shape.MAYBE]:
            signatures.append(_Signature("value: None", f"_Update[{self._union(clearable)}]"))
        lists = {owner: focus for owner, focus in foci.items() if focus.shape is Shape.LIST}
        if len(set(lists.values())) > 1:
            signatures.append(
                _Signature("value: _py.list[_t.NoReturn]", f"_Update[{self._union(lists)}]")
            )
        for focus in sorted(dict.fromkeys(foci.values()), key=_numeric_rank):
            owners = self._union(owner for owner in foci if _accepts(foci[owner], focus))
            signatures.append(_Signature(f"value: {self._value(focus)}", f"_Update[{owners}]"))
        return signatures

    def _appenders(self, foci: FocusByOwner) -> list[_Signature]:
        lists = {o: focus for o, focus in foci.items() if focus.shape in (Shape.LIST, Shape.TUPLE)}
        signatures = []
        for focus in sorted(dict.fromkeys(lists.values()), key=_numeric_rank):
            owners = self._union(owner for owner in lists if _accepts(lists[owner], focus))
            signatures.append(
                _Signature(f"*values: {self._type(focus.element)}", f"_Update[{owners}]")
            )
        return signatures

    def _chained_members(self, foci: FocusByOwner, kind: str) -> Iterator[str]:
        """What can follow the lens: `present`, `at` and `each`, and the fields of messages."""
        by_name: dict[str, dict[Type, FieldLens]] = {}
        by_key: dict[Type, FocusByOwner] = {}
        elements: FocusByOwner = {}
        for owner, focus in foci.items():
            if indexing := _indexing(focus):
                by_key.setdefault(indexing.key, {})[owner] = indexing.focus
                elements[owner] = Focus(Shape.PLAIN, focus.element)
            elif focus.element.is_message:
                for lens in self._messages[focus.element].lenses:
                    by_name.setdefault(lens.name, {})[owner] = lens
        if optional := {o: focus for o, focus in foci.items() if focus.shape in _CAN_BE_ABSENT}:
            present = {owner: Focus(Shape.PLAIN, f.element) for owner, f in optional.items()}
            yield f"present: {self._lens_type(present, TRAVERSAL)}"
        if elements:
            signatures = [
                _Signature(f"key: {self._type(key)}", self._lens_type(indexed, kind))
                for key, indexed in by_key.items()
            ]
            yield from _overloads("at", signatures)
            yield f"each: {self._lens_type(elements, TRAVERSAL)}"
        for name, owners in by_name.items():
            yield from self._attribute(name, owners, kind)


def _indexing(focus: Focus) -> _Indexing | None:
    """`None` where the focus is not a container."""
    if focus.key:
        return _Indexing(focus.key, Focus(Shape.MAYBE, focus.element))
    if focus.shape in (Shape.LIST, Shape.TUPLE):
        return _Indexing(Type("int"), Focus(Shape.ELEMENT, focus.element))
    return None


def _widest_first(foci: Iterable[Focus]) -> list[Focus]:
    """What reads a float also reads an int, so an int's overload would hide a later float's."""
    return sorted(foci, key=lambda focus: _element_rank(focus.element), reverse=True)


def _numeric_rank(focus: Focus) -> int:
    return _NOT_NUMERIC if focus.key else _element_rank(focus.element)


def _element_rank(element: Type) -> int:
    if element.is_message:
        return _NOT_NUMERIC
    is_enum = bool(element.module)
    if is_enum:
        return _NUMERIC_RANKS["bool"]
    return _NUMERIC_RANKS.get(element.name, _NOT_NUMERIC)


def _accepts(field: Focus, value: Focus) -> bool:
    """Whether a type checker lets a value of the one type be set in a field of the other."""
    if field == value:
        return True
    if (_indexing(field) or _indexing(value)) and (field.key or field.shape is not value.shape):
        return False
    if field.shape is not Shape.MAYBE and value.shape is Shape.MAYBE:
        return False
    if field.element == value.element:
        return True
    return _numeric_rank(value) != _NOT_NUMERIC and _numeric_rank(value) < _numeric_rank(field)


def _overloads(name: str, signatures: list[_Signature]) -> Iterator[str]:
    for signature in signatures:
        if len(signatures) > 1:
            yield "@_t.overload"
        parameters = signature.parameter
        if not parameters.startswith("*"):
            parameters += ", /"
        yield f"def {name}(self, {parameters}) -> {signature.result}: ..."


def _comment(owners: dict[Type, FieldLens]) -> str:
    comments = {owner.name: lens.comment for owner, lens in owners.items() if lens.comment}
    if len(set(comments.values())) == 1:
        return next(iter(comments.values()))
    return "\n\n".join(f"{owner}: {comment}" for owner, comment in comments.items())
