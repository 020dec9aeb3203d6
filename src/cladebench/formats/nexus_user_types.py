"""The USERTYPE command of NEXUS: a step matrix or a character-state tree."""

from cladebench.core.errors import InputError
from cladebench.core.state_costs import StateCosts
from cladebench.formats.commands import Command, in_full, unquote, whole_number

_KINDS = ("stepmatrix", "realmatrix", "cstree")


def user_type_costs(command: Command) -> StateCosts:
    """The costs that a USERTYPE defines. An error's message follows "a step matrix that"."""
    words = [word for word in command.words() if word != "*"]
    if "=" not in words:
        raise InputError("has no '='")
    equals = words.index("=")
    qualifiers = {in_full(word.lower(), _KINDS) for word in words[1:equals]} - set("()")
    if unknown := qualifiers - {*_KINDS, "tokens", "notokens"}:
        raise InputError(f"is of an unknown kind, {min(unknown)[:30].upper()}")
    body = [unquote(word) for word in words[equals + 1 :]]
    if "cstree" in qualifiers:
        return StateCosts.from_tree("".join(body))
    count = whole_number(body[0]) if body else None
    if not count:
        raise InputError("does not start with its number of states")
    symbols, costs = "".join(body[1 : -(count**2)]), body[-(count**2) :]
    if len(symbols) != count:
        raise InputError(f"does not have {count} symbols and then {count} rows of {count} costs")
    rows = (costs[start : start + count] for start in range(0, len(costs), count))
    return StateCosts.from_words(list(symbols), rows)
