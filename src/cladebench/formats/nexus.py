"""Reading a NEXUS matrix, block by block."""

from collections.abc import Mapping, Sequence

import numpy as np

from cladebench.core.errors import InputError
from cladebench.core.matrix import MAX_STATES, Matrix, check_size
from cladebench.core.names import listing, name_key
from cladebench.formats.commands import Command, split_blocks, unquote
from cladebench.formats.nexus_assumptions import Assumptions
from cladebench.formats.nexus_characters import (
    CharactersBlock,
    options,
    read_characters,
    read_taxa,
)

_ASSUMING = ("assumptions", "sets", "paup", "mrbayes")


def _join(blocks: Sequence[CharactersBlock], spans: Sequence[range]) -> Matrix:
    """The blocks side by side. A taxon that a block lacks is unscored there."""
    matrices = [block.matrix for block in blocks if block.matrix is not None]
    if not matrices:
        kinds = listing(sorted({block.datatype for block in blocks}))
        raise InputError(f"the file has only {kinds} data, and no discrete (standard) characters")
    if len(blocks) == 1:
        return matrices[0]
    taxa: dict[str, str] = {}
    for matrix in matrices:
        taxa |= {name_key(name): name for name in matrix.taxa if name_key(name) not in taxa}
    check_size(len(taxa), spans[-1].stop)
    rows = {key: row for row, key in enumerate(taxa)}
    cells = np.zeros((len(taxa), spans[-1].stop), np.uint32)
    gaps = np.zeros(cells.shape, bool)
    labels: dict[int, str] = {}
    states: dict[int, Mapping[int, str]] = {}
    unsupported: dict[int, str] = {}
    parts = []
    for block, span in zip(blocks, spans, strict=True):
        parts.append(f"{span.start + 1}-{span.stop} ({block.title or block.datatype})")
        if block.matrix is None:
            unsupported |= dict.fromkeys(span, block.datatype)
            continue
        where = [rows[name_key(name)] for name in block.matrix.taxa], slice(span.start, span.stop)
        cells[where], gaps[where] = block.matrix.cells, block.matrix.gaps
        labels |= {span[c]: label for c, label in block.matrix.labels.items()}
        states |= {span[c]: names for c, names in block.matrix.state_labels.items()}
        unsupported |= {span[c]: kind for c, kind in block.matrix.unsupported.items()}
    notes = [note for matrix in matrices for note in matrix.notes]
    notes.append(f"the file's matrices are joined, as characters {listing(parts, 20)}")
    return Matrix.from_cells(
        list(taxa.values()),
        cells,
        gaps=gaps,
        symbols=max((matrix.symbols for matrix in matrices), key=len)[:MAX_STATES],
        labels=labels,
        state_labels=states,
        unsupported=unsupported,
        notes=tuple(notes),
    )


def _title_key(title: str) -> str:
    return name_key(unquote(title)).casefold()


def _find(commands: Sequence[Command], keyword: str) -> Command | None:
    return next((command for command in commands if command.keyword == keyword), None)


def read_nexus(text: str) -> Matrix:
    """The matrix of a NEXUS file, with the assumptions that the file makes current."""
    taxa: list[str] = []
    taxa_blocks: dict[str, list[str]] = {}
    blocks: list[CharactersBlock] = []
    spans: list[range] = []
    later: list[tuple[str, Sequence[Command], int]] = []
    unused: list[str] = []
    for name, commands in split_blocks(text):
        if name == "taxa":
            taxa = read_taxa(commands)
            title = _find(commands, "title")
            taxa_blocks[_title_key(" ".join(title.words()) if title else "")] = taxa
        elif name in ("data", "characters"):
            link = _find(commands, "link")
            linked = taxa_blocks.get(_title_key(options(link).get("taxa", ""))) if link else None
            blocks.append(read_characters(commands, linked or taxa))
            start = spans[-1].stop if spans else 0
            spans.append(range(start, start + blocks[-1].width))
            later.append((name, blocks[-1].other_commands, len(blocks) - 1))
        elif name in _ASSUMING:
            later.append((name, commands, len(blocks) - 1))
        else:
            outside = f"text outside any block (line {commands[0].line()})" if not name else ""
            unused.append(outside or f"{name.upper()} block")
    if not blocks:
        raise InputError("the file has no DATA or CHARACTERS block")
    matrix = _join(blocks, spans)
    titled = {_title_key(b.title): span for b, span in zip(blocks, spans, strict=True) if b.title}
    numbered = taxa if set(taxa) >= set(matrix.taxa) else matrix.taxa
    assumptions = Assumptions(matrix, titled, numbered)
    for name, listed, block in later:
        assumptions.span = spans[max(block, 0)]
        skipped = [command.keyword[:30] for command in listed if not assumptions.apply(command)]
        if skipped:
            unused.append(f"{name.upper()} commands ({listing(list(dict.fromkeys(skipped)), 20)})")
    if unused:
        assumptions.notes.append(f"not used: {listing(list(dict.fromkeys(unused)), 20)}")
    return assumptions.result()
