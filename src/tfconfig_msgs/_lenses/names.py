"""How a field's lenses are named. The generator and the run time share these rules."""

import keyword

METHODS = frozenset(
    {"append", "at", "collect", "each", "get", "modify", "present", "set", "then", "where"}
)
MAYBE = "maybe_"
VEC = "vec_"


def lens_name(field_name: str) -> str:
    """proto-lens's camel case, with a trailing `_` where Python needs one."""
    body = field_name.lstrip("_")
    first, *rest = body.split("_")
    capitals = len(first) - len(first.lstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    name = field_name.removesuffix(body) + first[:capitals].lower() + first[capitals:]
    name += "".join(piece[:1].upper() + piece[1:] for piece in rest)
    return f"{name}_" if keyword.iskeyword(name) or name in METHODS else name
