"""Passing a named tuple between kernels (see `cladebench.compiled.jit`) as one pointer.

Numba passes a tuple field by field, seven or more words for each array. For the tuples that
hold our models and workspaces, that costs more than many kernels' own work.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, intrinsic, lower_getattr_generic, models, register_model


class Reference(types.Type):
    """The Numba type of a pointer to a named tuple. It has the tuple's attributes."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"Reference({target})")


@register_model(Reference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.target).get_value_type().as_pointer())


@infer_getattr
class _Attributes(AttributeTemplate):
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:
        return kind.target[kind.target.fields.index(name)]


@lower_getattr_generic(Reference)
def _attribute(context: Any, builder: Any, kind: Reference, pointer: Any, name: str) -> Any:
    return builder.load(cgutils.gep_inbounds(builder, pointer, 0, kind.target.fields.index(name)))


@intrinsic
def by_reference(_: Any, value: Any) -> Any:
    """`by_reference(x)`: a stand-in for a named tuple, valid until the calling kernel returns."""
    return Reference(value)(value), lambda _, builder, __, args: cgutils.alloca_once_value(
        builder, args[0]
    )
