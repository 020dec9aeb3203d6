"""Trees for a journal, judged by what is in their files."""

import re
import subprocess

import numpy as np
import pytest
from drawn import MM, Drawn, holds
from helpers import needs, split_of

from cladebench import parse_trees
from cladebench.core.captions import NodeSupports, support_text, tree_caption
from cladebench.core.consensus import Consensus
from cladebench.core.italics import italic_runs
from cladebench.core.rooting import number_groups, root_on
from cladebench.core.summary import SearchSummary
from cladebench.core.tree import Tree
from cladebench.figures.apomorphy_marks import Change, apomorphy_marks
from cladebench.figures.clade_grid import GridMethod, clade_grid
from cladebench.figures.placement_marks import placement_marks
from cladebench.figures.side_by_side import HeadedTree, side_by_side
from cladebench.figures.state_marks import state_marks
from cladebench.figures.style import as_pdf, as_png, as_svg, house_style
from cladebench.figures.tree_panel import TreeStyle
from cladebench.figures.trees import tree_figure
from cladebench.figures.wildcard_marks import Wildcard, wildcard_marks

GENERA = ("Io", "Eryops", "Micropachycephalosaurus", "Gephyrostegus", "Quijy")


def rooted_from(text):
    return root_on(parse_trees(text)[0], [0])


def shaped(shape, n, measured=False, seed=1):
    """If `measured`, a third of the branches are very short or have no length."""
    rng = np.random.default_rng(seed)
    parts = [f"{GENERA[tip % 5]}_x{tip}" for tip in range(n)]
    while len(parts) > 1:
        if shape in ("random", "bushy"):
            rng.shuffle(parts)
        count = int(rng.integers(2, 6)) if shape == "bushy" else 2
        joined = f"({','.join(parts[:count])})"
        parts = [joined, *parts[count:]] if shape == "pectinate" else [*parts[count:], joined]
    [tree] = parse_trees(parts[0] + ";")
    count = len(tree.parent)
    lengths = rng.exponential(0.1, count) * rng.choice([0, 0.01, 1, 1, 1, 1], count)
    tree = Tree(tree.taxa, tree.parent, lengths if measured else None)
    return root_on(tree, [0])


def supported(rooted):
    """A different pair of supports for each group."""
    splits = tuple(rooted.groups().values())
    values = {
        "bremer": np.arange(len(splits)) + 1.0,
        "symmetric-gc": np.resize([100, -12, 7], len(splits)),
    }
    return NodeSupports.of(
        Consensus(rooted.tree.taxa, splits, values, None, frozenset(splits[::4]))
    )


@pytest.mark.parametrize("measured", [False, True])
@pytest.mark.parametrize("shape", ["pectinate", "balanced", "random", "bushy"])
@pytest.mark.parametrize("n", [20, 100, 200])
def test_no_label_touches_a_line_a_name_or_another(n, shape, measured):
    rooted = shaped(shape, n, measured)
    taxa, supports, numbers = rooted.tree.taxa, supported(rooted), number_groups([rooted])
    groups = {"Alpha": taxa[3:9], "Long-named group": taxa[4:6], "Beta": taxa[7::3]}
    style = TreeStyle(focal=taxa[2:4], groups=groups)
    drawn = Drawn(tree_figure(rooted, supports=supports, numbers=numbers, style=style, title="T"))
    assert drawn.faults() == []
    wanted = {"/".join(texts) for texts in supports.values.values()}
    wanted |= {*map(str, numbers.values()), *(word for name in taxa for word in name.split("_"))}
    assert wanted <= set(drawn.texts)
    assert round(drawn.width / MM) in (85, 175)
    assert min(word.size for word in drawn.words) >= 5
    assert max(word.box[2] for word in drawn.words) > 0.9 * drawn.width


def test_a_small_tree_takes_one_column_and_a_hundred_taxa_fit_a_page():
    small, large = shaped("balanced", 20), shaped("random", 100)
    assert round(Drawn(tree_figure(small, supports=supported(small))).width / MM) == 85
    assert Drawn(tree_figure(large, supports=supported(large), title="T")).height / MM <= 240
    for width, mm in (("two-column", 175), (120, 120)):
        assert round(Drawn(tree_figure(small, style=TreeStyle(width=width))).width / MM) == mm


def test_supports_are_at_their_own_nodes():
    rooted = rooted_from("(o,((a,b),(c,(d,e))));")
    splits = tuple(split_of(group, rooted.tree.taxa) for group in ("a,b", "d,e"))
    values = {"bremer": np.array([2.0, 120]), "symmetric-gc": np.array([87.4, -6])}
    supports = NodeSupports.of(
        Consensus(rooted.tree.taxa, splits, values, None, frozenset(splits[:1]))
    )
    drawn = Drawn(tree_figure(rooted, supports=supports))
    for text, (upper, lower) in {"≤2/87": "ab", "120/−6": "de"}.items():
        first, second, label = drawn.branch_to(upper), drawn.branch_to(lower), drawn.word(text)
        assert 0 < first.box[0] - label.box[2] < 3
        assert first.box[1] - 2 < label.y < second.box[1]
    dashed = [line for line in drawn.lines if "stroke-dasharray" in line.style]
    assert dashed and all(line.box[2] == drawn.branch_to("d").box[0] for line in dashed)
    assert "At nodes: Bremer / GC." in " ".join(drawn.texts)


def test_the_scale_bar_measures_the_branches():
    drawn = Drawn(tree_figure(rooted_from("(o:0.2,(a:0.1,b:0.4):0.3,c:0.25);")))
    [number] = [word for word in drawn.words if word.text[0] == "0"]
    unit = np.ptp(drawn.branch_to(number.text).points[:, 0]) / float(number.text)
    lengths = [np.ptp(drawn.branch_to(name).points[:, 0]) / unit for name in "abc"]
    assert lengths == pytest.approx([0.1, 0.4, 0.25], rel=1e-4)


def test_a_named_group_has_a_solid_bar_only_if_it_is_a_clade():
    rooted = rooted_from("(o,((a,b),(c,(d,e))));")

    def bars(*taxa):
        drawn = Drawn(tree_figure(rooted, style=TreeStyle(groups={"G": taxa})))
        lines = [line for line in drawn.lines if line.box[0] > drawn.word("a").box[2]]
        [bar] = [line for line in lines if line.box[0] == line.box[2]]
        spanned = [
            name for name in "oabcde" if bar.box[1] - 2 < drawn.word(name).y < bar.box[3] + 2
        ]
        return (
            "".join(spanned),
            "stroke-dasharray" in bar.style,
            "not clades" in " ".join(drawn.texts),
        )

    assert bars("c", "d", "e", "pruned") == ("cde", False, False)
    assert bars("c", "d") == ("cd", True, True)


@pytest.mark.parametrize(
    "marked",
    [
        *("*Lingula*", "*Aus bus cus*", "*Aus* sp.", "*Aus* sp A", "*Aus* cf. *bus*", "cf. *Aus*"),
        *("*Aus* cf. *A. bus*", "*Aus* indet.", "*Aus bus* gen. et sp. nov.", "*Aus* n. sp."),
        *("*Aus bus* Smith, 1859", "*Aus bus* (Smith, 1859)", "*Aus bus* de Blainville, 1816"),
        *(
            "*Aus* (*Bus*) *cus*",
            "*T. rex*",
            "*Aus* MCZ 1234",
            "†*Aus bus*",
            "?*Aus*",
            "*Aus*+*Bus*",
        ),
        *(
            "'Thalassemys' *moseri*",
            "*Aus* “bus”",
            '"Kayenta beast"',
            "Kayenta turtle",
            "BMNH A100",
        ),
        *("Dryosauridae", "Baeninae indet.", "Chelonioidea", "Archosauromorpha", "Stegosauria"),
        *(
            "Outgroup",
            "Taxon A",
            "t1",
            "Dockum phytosaur",
            "*Heteropoda venatoria*",
            "*Aus* specimen 2",
        ),
    ],
)
def test_only_genus_and_species_are_italic(marked):
    runs = italic_runs(marked.replace("*", "").replace(" ", "_"))
    assert "".join(f"*{text}*" if italic else text for text, italic in runs) == marked


def test_names_are_whole_and_stay_text():
    long = "Specimen " + "W" * 90
    taxa = ("Aus_sp.", "$x^2$", "<b>&amp;", long, "Ñandú", "Cetacea_x", "Bus\x07")
    rooted = root_on(Tree.from_splits(taxa, []), [0])
    style = TreeStyle(focal=["Aus sp."], upright=["Ñandú"], width="one-column")
    drawn = Drawn(tree_figure(rooted, style=style, title="Costs $5 or $6 " * 30))
    assert drawn.faults() == [] and {"$x^2$", "<b>&amp;", long} <= set(drawn.texts)
    assert [word.text for word in drawn.words if "font-style" in word.style] == ["Aus", "Bus"]
    assert [word.text for word in drawn.words if "font-weight" in word.style] == ["Aus", "sp."]


@needs("pdftotext")
def test_files_are_the_same_every_time_and_the_pdf_has_words_where_the_svg_does():
    def files():
        with house_style():
            figure = tree_figure(shaped("random", 12, measured=True), title="Tree")
            return as_pdf([figure]), as_svg(figure), as_png(figure, 100)

    pdf, svg, png = files()
    assert (pdf, svg, png) == files()
    listed = subprocess.run(["pdftotext", "-bbox", "-", "-"], input=pdf, capture_output=True)
    words = re.findall(
        r'xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(x\d+)<', listed.stdout.decode()
    )
    drawn = Drawn(svg)
    assert len(words) == 12
    assert all(holds(list(map(float, box)), drawn.word(text).box) for *box, text in words)


def many_marks(kind, rooted):
    rng, splits = np.random.default_rng(2), sorted(set(rooted.tree.node_splits()[:-1]))
    if kind == "apomorphies":
        counts = dict(
            zip(
                splits,
                rng.choice([0, 1, 2, 5, 35], len(splits), p=[0.3, 0.3, 0.2, 0.15, 0.05]),
                strict=True,
            )
        )
        return apomorphy_marks(
            {s: [Change(9 * c, "1", c % 2) for c in range(n)] for s, n in counts.items()}
        )
    if kind == "wildcards":
        return wildcard_marks([Wildcard([f"Wus_{n}"], splits[n :: n + 1]) for n in range(30)])
    if kind == "places":
        steps = {split: int(rng.integers(30)) for split in splits}
        chances = {split: rng.random() ** 9 for split in splits}
        return placement_marks("Wus", splits[5:7], extra_steps=steps, probabilities=chances)
    states = {clade: "01"[: rng.integers(3)] for clade in rooted.tree.clades()}
    return state_marks({"0": "absent", "1": "a long name " * 20}, states)


@pytest.mark.parametrize("shape", ["pectinate", "random", "bushy"])
@pytest.mark.parametrize("kind", ["apomorphies", "wildcards", "places", "states"])
def test_marks_touch_nothing(kind, shape):
    rooted = shaped(shape, 60, measured=True)
    marks, numbers = many_marks(kind, rooted), number_groups([rooted])
    figure = tree_figure(rooted, marks=marks, supports=supported(rooted), numbers=numbers)
    assert Drawn(figure).faults() == []


def test_each_mark_is_on_its_own_branch():
    rooted = rooted_from("(o,((a,b),(c,(d,e))));")
    b, c = (split_of(name, rooted.tree.taxa) for name in "bc")

    def on(drawn, text, name):
        left, y, right, _ = drawn.branch_to(name).box
        return [
            w.y - y
            for w in drawn.words
            if w.text == text and left < w.x < right and abs(w.y - y) < 6
        ]

    changes = {b: [Change(17, "2", True)], c: [Change(40, "0", False)]}
    drawn = Drawn(tree_figure(rooted, marks=apomorphy_marks(changes)))
    assert on(drawn, "17", "b")[0] < 0 < on(drawn, "2", "b")[0] and on(drawn, "40", "c")
    for number, fill in (("17", "#000000"), ("40", "#ffffff")):
        word = drawn.word(number)
        [box] = [s for s in drawn.shapes if holds(s.box, (word.x, word.y + 4.4) * 2)]
        assert box.style.get("fill", "#000000") == fill
    wildcards = [Wildcard(["x"], [b, c]), Wildcard(["y", "z"], [c])]
    drawn = Drawn(tree_figure(rooted, marks=wildcard_marks(wildcards)))
    found = [[letter for letter in "AB" if on(drawn, letter, name)] for name in "abc"]
    assert found == [[], ["A"], ["A", "B"]]
    marks = placement_marks("x", [b], extra_steps={b: 0, c: 3}, probabilities={b: 0.9, c: 0.001})
    drawn = Drawn(tree_figure(rooted, marks=marks))
    assert on(drawn, "0 (0.90)", "b") and on(drawn, "+3", "c")
    drawn = Drawn(tree_figure(rooted, marks=placement_marks("x", [], probabilities={c: 0.25})))
    assert on(drawn, "0.25", "c")


def test_a_pie_has_its_probabilities():
    rooted = rooted_from("(o,(a,b),c);")
    drawn = Drawn(
        tree_figure(
            rooted, marks=state_marks(dict.fromkeys("01", ""), {}, {0b0110: {"0": 0.75, "1": 0.25}})
        )
    )
    _, quarter, disc = drawn.shapes[:3]
    (left, top, right, bottom), node = disc.box, drawn.branch_to("a").box[0]
    assert (left + right) / 2 == pytest.approx(node, abs=1e-3)
    assert quarter.box == pytest.approx((left, top, node, (top + bottom) / 2), abs=1e-3)


def test_facing_trees_are_untangled_and_their_conflicts_marked():
    left = rooted_from("(o,((a,b),(c,(d,e))));")
    turned, rival = rooted_from("(o,(((e,d),c),(b,a)));"), rooted_from("(o,(a,b,(e,(d,c))));")

    def facing(right):
        drawn = Drawn(side_by_side(HeadedTree("L", left), HeadedTree("R", right)))
        assert drawn.faults() == []
        links = [line for line in drawn.lines if len(line.points) == 4]
        thick = [line for line in drawn.lines if line.style.get("stroke-width") == "1.3"]
        thick = [line for line in thick if line.box[1] == line.box[3]]
        tips = [word for word in drawn.words if word.text in "oabcde"]
        between = [
            "".join(
                sorted(
                    w.text
                    for w in tips
                    if abs(w.y - line.box[1]) < 7
                    and (w.x < drawn.width / 2) == (line.box[0] < drawn.width / 2)
                )
            )
            for line in thick
        ]
        return [np.ptp(link.points[:, 1]) < 1e-3 for link in links], between

    assert facing(turned) == ([True] * 6, [])
    assert facing(rival)[1] == ["de", "cd", ""]  # the last is in the key


def test_large_facing_trees_touch_nothing():
    trees = [shaped("random", 100), shaped("pectinate", 100, measured=True)]
    drawn = Drawn(
        side_by_side(*(HeadedTree("Method " * 20, each, supported(each)) for each in trees))
    )
    assert drawn.faults() == [] and round(drawn.width / MM) == 175


def test_the_grid_tells_found_from_contradicted_and_unresolved():
    ab, bc, de = 0b000110, 0b001100, 0b110000
    methods = [
        GridMethod("P", {ab, de}, NodeSupports(("GC",), {ab: ("71",), de: ("99",)})),
        GridMethod("Q", {bc}),
    ]
    drawn = Drawn(clade_grid({de: 13, ab: 11, bc: 12}, methods, names={de: "Delta"}))

    def cell(number, method):
        x, y = drawn.word(method).x, drawn.words[drawn.texts.index(str(number))].y
        return "".join(w.text for w in drawn.words if abs(w.x - x) < 3 and abs(w.y - y) < 3)

    cells = [[cell(number, method) for method in "PQ"] for number in (11, 12, 13)]
    assert cells == [["71", "×"], ["×", "•"], ["99", ""]]
    assert drawn.word("Delta").y == pytest.approx(drawn.word("13").y, abs=1)


def test_a_grid_of_150_clades_fits_a_page():
    rooted = shaped("random", 153)
    methods = [
        GridMethod(f"implied weights {k}", rooted.tree.splits(), supported(rooted))
        for k in range(4)
    ]
    drawn = Drawn(clade_grid(number_groups([rooted]), methods, title="Clades"))
    assert drawn.faults() == [] and drawn.width / MM < 175.1 and drawn.height / MM < 240


def test_captions_and_supports_use_the_fields_words():
    def caption(trees, complete=True, **settings):
        indices = {"consistency_index": None, "retention_index": None, "settings": settings}
        return tree_caption(
            SearchSummary(trees=trees, score=9.5, length=1578, all_trees_kept=complete, **indices)
        )

    assert caption(1) == "The single most parsimonious tree of 1,578 steps"
    assert "1,000 most" in caption(1000, False) and "the cap" in caption(1000, False)
    assert "implied weights with k = 3" in caption(2, concavity=3)
    assert "steps" not in caption(2, concavity=3)
    assert [support_text("bremer", value) for value in (0.0312, 2.5, np.inf)] == [
        "0.031",
        "2.5",
        "∞",
    ]
    assert support_text("symmetric-gc", -0.2) == "0"
