"""Reading the matrices of a NeXML file."""

import re
from collections.abc import Mapping
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.matrix import MAX_STATES, SYMBOLS, Matrix, check_size
from cladebench.core.names import listing
from cladebench.formats.cells import GAP, MISSING, Alphabet
from cladebench.formats.commands import whole_number
from cladebench.formats.joining import Part, join
from cladebench.formats.nexml_document import TYPE, label_of, parse_document, through_dendropy

_STATE_SETS = ("polymorphic_state_set", "uncertain_state_set")
_UNSCORED = {"?": MISSING, "-": GAP}
_OTHER_DATA = {"dna": "DNA", "rna": "RNA"}


def _state_values(states: Element) -> dict[str, int]:
    """The value of each single state, and of the sets for `?` and `-`, by id."""
    symbols = {each.get("id", ""): each.get("symbol", "") for each in states}
    values = {key: _UNSCORED[symbol] for key, symbol in symbols.items() if symbol in _UNSCORED}
    keys = [each.get("id", "") for each in states.findall("state") if each.get("id") not in values]
    written = [symbols[key].upper() for key in keys]
    numbers = [SYMBOLS.find(s) if s.isalpha() and len(s) == 1 else whole_number(s) for s in written]
    for key, number in zip(keys, numbers, strict=True):
        if number is None or not 0 <= number < MAX_STATES or numbers.count(number) > 1:
            raise InputError(
                f"state {key!r} has the symbol {symbols[key][:30]!r}, where each needs its own "
                f"number below {MAX_STATES}"
            )
        values[key] = 1 << number
    return values


def _flatten(states: Element) -> None:
    """Give each set of states its single states as members. DendroPy cannot follow nested sets."""
    sets = {each.get("id", ""): each for each in states.iter() if each.tag in _STATE_SETS}
    members = {}
    for key, each in sets.items():
        found, todo = {key}, [each]
        while todo:
            listed = {member.get("state", "") for member in todo.pop().iter("member")} - found
            found |= listed
            todo += [sets[name] for name in listed if name in sets]
        members[key] = sorted(found - set(sets))
    states[:] = [*states.findall("state"), *sets.values()]
    for key, each in sets.items():
        each[:] = [Element("member", state=name) for name in members[key]]


def _spell_out(row: Element, characters: list[Element], states: Mapping[str, Element]) -> None:
    """Turn a row that is one sequence of symbols into a cell for each character."""
    words = row.findtext("seq", "").split()
    symbols = words if len(words) == len(characters) else list("".join(words))
    if len(symbols) != len(characters):
        raise InputError(f"has {len(symbols)} cells, but {len(characters)} are declared")
    row[:] = []
    for number, (character, symbol) in enumerate(zip(characters, symbols, strict=True), 1):
        known = states[character.get("states", "")]
        key = next((each.get("id", "") for each in known if each.get("symbol") == symbol), None)
        if key is None and symbol in _UNSCORED:
            key = f"{known.get('id')} {symbol}"
            known.append(Element("uncertain_state_set", id=key, symbol=symbol))
        elif key is None:
            raise InputError(f"has {symbol[:30]!r} in cell {number}, which is not among its states")
        row.append(Element("cell", char=character.get("id", ""), state=key))


def _check_rows(block: Element, names: Mapping[str, str], states: Mapping[str, Element]) -> None:
    """Spell out sequences, and refuse what DendroPy would silently overwrite or drop."""
    characters = block.findall("format/char")
    keys = {character.get("id") for character in characters}
    if len(keys) < len(characters) or any(c.get("states") not in states for c in characters):
        raise InputError("each character needs an id of its own, and states that are defined")
    seen = set()
    for row in block.findall("matrix/row"):
        otu = row.get("otu", "")
        try:
            if otu in seen or otu not in names:
                raise InputError("has two rows" if otu in seen else "is not among the taxa")
            seen.add(otu)
            if row.find("seq") is not None:
                _spell_out(row, characters, states)
            scored = [cell.get("char") for cell in row]
            if len(set(scored) & keys) < len(scored) or any(cell.tag != "cell" for cell in row):
                raise InputError("has a cell whose character is unknown or is scored twice")
        except InputError as error:
            raise InputError(f"taxon {names.get(otu, otu)!r} {error}") from None


def _share_characters(block: Element) -> list[str]:
    """Mend a matrix in which each cell has a character of its own, and return a note if so.

    DendroPy writes that for a matrix that it read from another format.
    """
    characters, rows = block.findall("format/char"), block.findall("matrix/row")
    if len(rows) < 2 or len({character.get("states") for character in characters}) != 1:
        return []
    width, spare = divmod(len(characters), len(rows))
    keys = [character.get("id", "") for character in characters]
    in_cells = [cell.get("char") for row in rows for cell in row] == keys
    in_cells &= all(len(row) == width for row in rows)
    in_sequences = all(len("".join(row.findtext("seq", "").split())) == width for row in rows)
    if spare or not (in_cells or in_sequences):
        return []
    for row in rows if in_cells else ():
        for cell, key in zip(row, keys, strict=False):
            cell.set("char", key)
    for form in block.findall("format"):
        form[:] = [*form.findall("states"), *characters[:width]]
    return [f"each cell has a <char> of its own; the rows are read as {width} shared characters"]


def _discrete_matrix(root: Element, block: Element, names: Mapping[str, str]) -> Matrix:
    notes = _share_characters(block)
    characters, rows = block.findall("format/char"), block.findall("matrix/row")
    if not characters or not rows:
        raise InputError("a block of characters has no <char> or no <row>")
    check_size(len(rows), len(characters))
    states = {each.get("id", ""): each for each in block.findall("format/states")}
    for each in states.values():
        _flatten(each)
    _check_rows(block, names, states)
    values = {key: _state_values(each) for key, each in states.items()}
    columns = [values[character.get("states", "")] for character in characters]
    state_labels = {}
    for index, character in enumerate(characters):
        singles = states[character.get("states", "")].findall("state")
        named = {columns[index][each.get("id", "")]: label_of(each) for each in singles}
        named = {value: name for value, name in named.items() if name and value < MISSING}
        if named:
            state_labels[index] = {value.bit_length() - 1: name for value, name in named.items()}
    for state in (state for each in states.values() for state in each):
        state.attrib = {"id": state.get("id", ""), "symbol": state.get("id", "")}
    block.set(TYPE, "nex:StandardCells")
    read = through_dendropy(root, block).char_matrices[0]
    alphabet = Alphabet()
    cells = np.full((len(rows), len(characters)), MISSING, np.int64)
    by_taxon = {taxon.label: sequence for taxon, sequence in read.items()}
    for row, element in enumerate(rows):
        for index, state in enumerate(by_taxon[element.get("otu")].values()):
            if state is not None and state.symbol in columns[index]:
                cells[row, index] = columns[index][state.symbol]
            elif state is not None and state.member_states:
                members = {columns[index][member.symbol] for member in state.member_states}
                cells[row, index] = alphabet.settled(sum(members))
    labels = {index: label_of(each) for index, each in enumerate(characters) if label_of(each)}
    taxa = [names[row.get("otu", "")] for row in rows]
    return alphabet.matrix(taxa, cells, labels=labels, state_labels=state_labels, notes=notes)


def read_nexml(text: str) -> Matrix:
    """The matrices of a NeXML file, side by side. A cell that is left out is missing."""
    root, names = parse_document(text)
    parts = []
    for block in root.findall("characters"):
        written = block.get(TYPE) or block.get("type") or "Standard"
        kind = re.sub(r".*:|Cells$|Seqs$", "", written).lower()
        discrete = kind in ("standard", "restriction")
        matrix = _discrete_matrix(root, block, names) if discrete else None
        width = len(block.findall("format/char"))
        parts.append(Part(label_of(block), width, _OTHER_DATA.get(kind, kind), matrix))
    if not parts:
        raise InputError("the NeXML file has no characters")
    matrix = join(parts)
    absent = [name for name in dict.fromkeys(names.values()) if name not in matrix.taxa]
    notes = (f"not used: taxa that have no row ({listing(absent)})",) if absent else ()
    return replace(matrix, notes=matrix.notes + notes)
