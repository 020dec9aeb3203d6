"""Reading a NEXUS matrix, block by block."""

from collections.abc import Sequence

from cladebench.core.errors import InputError
from cladebench.core.matrix import Matrix
from cladebench.core.names import listing
from cladebench.formats.commands import Command, split_blocks
from cladebench.formats.joining import join, spans_of
from cladebench.formats.nexus_assumptions import Assumptions
from cladebench.formats.nexus_characters import CharactersBlock, TaxaBlocks, keyword_of, title_key
from cladebench.formats.nexus_strays import stray_doubts

MATRIX_BLOCKS = ("data", "characters")
_TAXA_COMMANDS = ("title", "dimensions", "taxlabels", "ids", "blockid")
_PROGRAM_BLOCKS = ("paup", "mrbayes")
_ASSUMING_BLOCKS = (*MATRIX_BLOCKS, "assumptions", "sets", *_PROGRAM_BLOCKS)


def _lend_labels(lender: CharactersBlock, blocks: Sequence[CharactersBlock]) -> None:
    """Give the labels of a block that has no matrix to the one matrix that they can describe."""
    fitting = [block for block in blocks if lender.width in (0, block.width)]
    if len(fitting) != 1:
        raise lender.labels[0].error("these labels are in a block that has no MATRIX")
    fitting[0].labels += lender.labels


def _not_used(block: str, commands: Sequence[Command]) -> str:
    """How to name, in a note, the commands of a block that were passed over."""
    if block in ("taxa", *_ASSUMING_BLOCKS):
        keywords = dict.fromkeys(command.keyword[:30] for command in commands)
        return f"{block.upper()} commands ({listing(list(keywords), 20)})"
    if not block:
        return f"text outside any block (line {commands[0].line()})"
    return f"{block.upper()} block" + ("" if commands[-1].finished else ", which breaks off")


def read_nexus(text: str) -> Matrix:
    """The matrix of a NEXUS file, with the assumptions that the file makes current."""
    taxa_blocks = TaxaBlocks()
    blocks: list[CharactersBlock] = []
    lenders: list[CharactersBlock] = []
    later: list[tuple[str, Sequence[Command], int]] = []  # each with the matrix that it follows
    for name, commands in split_blocks(text, ("taxa", *_ASSUMING_BLOCKS)):
        if name == "taxa":
            taxa_blocks.add(commands)
            commands = [
                command for command in commands if keyword_of(command) not in _TAXA_COMMANDS
            ]
        elif name in MATRIX_BLOCKS:
            block = CharactersBlock(commands, taxa_blocks.linked_to(commands))
            (lenders if block.only_labels else blocks).append(block)
            commands = block.other_commands
        later.append((name, commands, max(len(blocks) - 1, 0)))
    for lender in lenders:
        _lend_labels(lender, blocks)
    if not blocks:
        raise InputError("the file has no DATA or CHARACTERS block")
    parts = [block.read() for block in blocks]
    matrix, spans = join(parts), spans_of(parts)
    titled = {title_key(part.title): span for part, span in zip(parts, spans, strict=True)}
    taxa = taxa_blocks.latest
    assumptions = Assumptions(
        matrix, titled, taxa if set(taxa) >= set(matrix.taxa) else matrix.taxa
    )
    for part, span in zip(parts, spans, strict=True):
        if part.matrix and not matrix.symbols.startswith(part.matrix.symbols):
            assumptions.own_symbols.update(span)
    unused = []
    for name, listed, index in later:
        assumptions.enter(spans[index], program=name in _PROGRAM_BLOCKS)
        skipped = []
        for command in listed:
            placed = name in _ASSUMING_BLOCKS and assumptions.apply(command)
            assumptions.doubts += stray_doubts(assumptions, command, name, placed)
            if not placed:
                skipped.append(command)
        if skipped:
            unused.append(_not_used(name, skipped))
    if unused:
        assumptions.notes.append(f"not used: {listing(list(dict.fromkeys(unused)), 20)}")
    return assumptions.result()
