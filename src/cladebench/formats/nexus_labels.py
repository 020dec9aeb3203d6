"""The names of characters and of their states in a NEXUS file."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from cladebench.core.matrix import Matrix
from cladebench.core.names import as_words
from cladebench.formats.commands import NAME, Command, unquote, whole_number

LABEL_COMMANDS = ("charlabels", "statelabels", "charstatelabels")


def _label(word: str) -> str:
    return as_words(unquote(word))


def with_labels(matrix: Matrix, commands: Sequence[Command], declared: str) -> Matrix:
    """Add the names of characters and states. State names follow the order of SYMBOLS."""
    labels = dict(matrix.labels)
    states: dict[int, dict[int, str]] = {}
    numbers = [matrix.symbols.find(symbol) for symbol in declared]
    unplaced = 0
    for command in commands:
        words = command.words()
        if command.keyword == "charlabels":
            words = NAME.findall(command.text, command.start)
            labels |= dict(enumerate(map(_label, words[: matrix.n_characters])))
            unplaced += len(words[matrix.n_characters :])
            continue
        for entry in (list(run) for comma, run in groupby(words, ",".__eq__) if not comma):
            number = whole_number(entry[0])
            if not number or number > matrix.n_characters:
                unplaced += 1
                continue
            names = entry[1:]
            if command.keyword == "charstatelabels":
                cut = names.index("/") if "/" in names else len(names)
                labels[number - 1] = " ".join(map(_label, names[:cut]))
                names = names[cut + 1 :]
            named = zip(numbers, map(_label, names), strict=False)
            states[number - 1] = {state: name for state, name in named if name and state >= 0}
    notes = (f"{unplaced} labels match no character and are not used",) if unplaced else ()
    labels = {character: label for character, label in labels.items() if label}
    return replace(matrix, labels=labels, state_labels=states, notes=matrix.notes + notes)
