"""Random assumptions, written in every spelling, and read back."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from cladebench.formats.matrices import parse_matrix

COUNT = 14
TAXA = "abcdef"
BODY = "".join(f"{name} {str(row % 3) * COUNT}\n" for row, name in enumerate(TAXA))
CHARACTERS = st.one_of(
    st.sets(st.integers(0, COUNT - 1)),
    st.builds(
        lambda low, high, step: set(range(low, high, step)),
        st.sampled_from([0, 0, 1, 5]),
        st.sampled_from([9, COUNT, COUNT]),
        st.integers(1, 3),
    ),
)
ASSUMPTIONS = st.tuples(
    CHARACTERS,
    CHARACTERS,
    st.lists(st.sampled_from([1, 1, 1, 0, 2, 10, 0.5, 7.4]), min_size=COUNT, max_size=COUNT),
    st.sets(st.integers(0, len(TAXA) - 1), max_size=2),
)
EVERY = set(range(COUNT))


def runs(chosen, step=1):
    """The first and last of each run of numbers that are `step` apart."""
    for low in sorted(chosen):
        if low - step not in chosen:
            high = low
            while high + step in chosen:
                high += step
            yield low, high


def by_weight(weights):
    return {w: {c for c in EVERY if weights[c] == w} for w in set(weights) - {1}}


def number(random, weight):
    return random.choice([f"{weight:g}", f"{weight:.2f}", f"{weight:g}".replace("0.", ".")])


def check(text, ordered, excluded, weights, deleted):
    matrix = parse_matrix(text)
    assert set(np.flatnonzero(matrix.ordered)) == ordered, text
    assert set(np.flatnonzero(matrix.excluded)) == excluded, text
    assert matrix.weights.tolist() == weights, text
    assert set(matrix.deleted) == {TAXA[taxon] for taxon in deleted}, text


class Nexus:
    """Spells assumptions at random as NEXUS, PAUP and MrBayes commands."""

    def __init__(self, random):
        self.random, self.pick, self.commands = random, random.choice, []

    def one(self, character):
        inside = str(character + 1).replace("1", "1[x]", character > 8)
        return self.pick([str(character + 1), inside, f"char_{character}", f"'Char {character}'"])

    def listed(self, chosen):
        step, items = self.pick([1, 1, 2, 3]), []
        for low, high in runs(chosen, step):
            stride = self.pick(["\\", " \\ "]) + str(step) if step > 1 else ""
            last = self.pick([".", high + 1]) if high + step >= COUNT else high + 1
            forms = [f"{low + 1}{self.pick(['-', ' - ', '- ', ' -'])}{last}{stride}"]
            forms.append(" ".join(map(self.one, range(low, high + 1, step))))
            if low == 0 and high + step >= COUNT:
                forms.append(f"all{stride}")
            items.append(self.pick(forms))
        text = self.pick([" ", "\n", " [c; 1] "]).join(items)
        if self.random.random() < 0.3:
            name = f"set{len(self.commands)}"
            self.commands.append(f"charset {name} = {text}")
            return name
        return text

    def as_set(self, kind, body, qualifier=""):
        starred = self.pick([f"{kind} * s {qualifier} = {body}", f"{kind}*'s 1'{qualifier}={body}"])
        return self.pick([starred, f"{kind} s {qualifier} = {body}; assume {kind}=s"])

    def ordering(self, ordered):
        chosen, others = self.listed(ordered), self.listed(EVERY - ordered)
        word = self.pick(["ord", "ordered"])
        vector = " ".join("ord" if c in ordered else "unord" for c in range(COUNT))
        return self.pick(
            [
                f"{self.pick(['ctype', 'cty'])} {word}: {chosen}",
                f"ctype ord: all; ctype un{word} : {others}",
                f"{self.pick(['options deftype', 'opt def'])} = ord; ctype unord:{others}",
                self.as_set("typeset", f"unord: {others}, {word}: {chosen}"),
                self.as_set("typeset", f"unord: {others}, ord: remainder"),
                self.as_set("typeset", vector, "(vector)"),
            ]
        )

    def exclusion(self, excluded):
        chosen, others = self.listed(excluded), self.listed(EVERY - excluded)
        flags = self.pick(["", " "]).join(str(int(c in excluded)) for c in range(COUNT))
        return self.pick(
            [
                f"{self.pick(['exclude', 'exc', 'eliminate'])} {chosen}",
                f"exclude all; include {others}",
                f"exclude 1; exclude {chosen} /only",
                f"exclude 2; exclude/only {chosen}",
                f"include / only {others}",
                self.as_set("exset", chosen),
                self.as_set("exset", flags, "(vector)"),
            ]
        )

    def weighting(self, weights):
        groups = by_weight(weights).items()
        entries = [f"{number(self.random, w)}: {self.listed(chosen)}" for w, chosen in groups]
        return self.pick(
            [
                f"{self.pick(['weights', 'weight', 'wts'])} {', '.join(entries)}",
                "; ".join(f"weights {entry}" for entry in entries),
                self.as_set("wtset", ", ".join(entries)),
                self.as_set("wtset", " ".join(number(self.random, w) for w in weights), "vector"),
            ]
        )

    def deletion(self, deleted):
        named = " ".join(self.pick([TAXA[taxon], str(taxon + 1)]) for taxon in deleted)
        others = " ".join(name for taxon, name in enumerate(TAXA) if taxon not in deleted)
        return self.pick(
            [
                f"delete {named}",
                f"delete a; del {named} /only prune",
                f"taxset gone = {named}; delete gone",
                f"delete all; {self.pick(['restore', 'undelete'])} {others}",
            ]
        )


@given(ASSUMPTIONS, st.randoms(use_true_random=True))
@settings(max_examples=300)
def test_nexus_spellings(assumptions, random):
    ordered, excluded, weights, deleted = assumptions
    nexus = Nexus(random)
    changes = [nexus.ordering(ordered), nexus.exclusion(excluded), nexus.weighting(weights)]
    changes.append(nexus.deletion(deleted))
    random.shuffle(changes)
    commands = ";\n".join([*nexus.commands, *changes, "[exclude 3;] hsearch; exclude 4"])
    labels = " ".join(f"char_{character}" for character in range(COUNT))
    text = (
        f"#NEXUS\nbegin data; dimensions ntax={len(TAXA)} nchar={COUNT}; charlabels {labels};\n"
        f"matrix\n{BODY}; end;\nbegin {random.choice(['assumptions', 'paup', 'mrbayes'])};\n"
        f"{random.choice([str.lower, str.upper])(commands)};\nend;"
    )
    check(text, *assumptions)


@given(ASSUMPTIONS, st.randoms(use_true_random=True))
@settings(max_examples=300)
def test_tnt_spellings(assumptions, random):
    ordered, excluded, weights, deleted = assumptions
    pick, groups = random.choice, []

    def scope(chosen):
        items = []
        for low, high in runs(chosen):
            first = pick(["", "0"]) if low == 0 else low
            last = pick(["", high]) if high == COUNT - 1 else high
            items.append(pick([f"{first}.{last}", " ".join(map(str, range(low, high + 1)))]))
        if random.random() < 0.3:
            groups.append(f"xgroup ={len(groups)} (g{len(groups)}) {' '.join(items)}")
            return f"{{{pick(['', 'g'])}{len(groups) - 1}}}"
        return pick([" ", "\n", " /* 3; */ "]).join(items)

    parts = [
        pick([f"+ {scope(ordered)}", f"+. -{scope(EVERY - ordered)}"]),
        pick([f"]{scope(excluded)}", f"] . [ {scope(EVERY - excluded)}"]),
        *(f"/{number(random, w)} {scope(chosen)}" for w, chosen in by_weight(weights).items()),
    ]
    random.shuffle(parts)
    long_form = " ".join(
        f"{'-+'[c in ordered]}{'[]'[c in excluded]}/{number(random, weights[c])} {c}"
        for c in range(COUNT)
    )
    word = pick(["ccode", "Ccode", "cc", "CCO"])
    codes = pick([" * ".join(parts), f";\n{word} ".join(parts), long_form])
    gone = " ".join(pick([TAXA[taxon], str(taxon)]) for taxon in deleted)
    commands = [*groups, f"{word} {codes}", f"taxcode - {gone}", "/* ; cc + 0; */ mult", "cc ] 1"]
    check(f"xread {COUNT} {len(TAXA)}\n{BODY};\n" + ";\n".join(commands) + ";", *assumptions)
