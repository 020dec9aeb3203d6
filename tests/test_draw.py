"""`cladebench draw`, and the tree and wildcards of `search` and `sample`."""

import pytest
from drawn import MM, Drawn
from helpers import FISHES, cladebench, rows_of

import cladebench as cb
from cladebench.cli.main import main

SEVERAL = "(o,(a,b),(c,d,e));\n(o,(a,b),(c,(d,e)));\n(o,(a,b),(c,(d,e)));\n(o,(a,b),c,(d,e));"


@pytest.fixture
def draw(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(text, *options):
        (tmp_path / "in.tre").write_text(text, "utf-8")
        main(["draw", "in.tre", "--out", "out.svg", *options])
        return Drawn((tmp_path / "out.svg").read_bytes())

    return run


def shown(drawn):
    """The drawn tree in brackets, read from its lines, with each label that is by a node."""
    level = [line.box for line in drawn.lines if line.box[1] == line.box[3]]
    uprights = [line.box for line in drawn.lines if line.box[0] == line.box[2]]

    def below(x, y):
        fork = next((u for u in uprights if u[0] == x and u[1] <= y <= u[3]), None)
        if fork is None:
            return "".join(w.text for w in drawn.words if w.box[0] > x and abs(w.y - y) < 3)
        children = sorted((b[1], b[2]) for b in level if b[0] == x and fork[1] <= b[1] <= fork[3])
        label = "".join(w.text for w in drawn.words if 0 < x - w.box[2] < 3 and abs(w.y - y) < 5)
        return f"({','.join(below(x, y) for y, x in children)}){label}"

    _, y, x, _ = min(level)
    return below(x, y)


def test_a_files_root_and_labels_are_kept_unless_an_outgroup_is_given(draw):
    text = "((a,b)70,(c,(d,e)0.98765)90);"
    assert shown(draw(text)) == "((a,b)70,(c,(d,e)0.988)90)"
    assert shown(draw(text, "--supports", "none")) == "((a,b),(c,(d,e)))"
    assert shown(draw("(a,b,(c,d)5/60);")) == "(a,b,(c,d)5/60)"
    # A label belongs to its branch, and so moves to the other end when that is turned round.
    assert shown(draw(text, "--outgroup", "e")) == "(e,(d,(c,(a,b)70)0.988))"
    assert shown(draw(text, "--outgroup", "d,e")) == "((d,e),(c,(a,b)70)0.988)"
    assert shown(draw("('x, 1859',(a,b),c);", "--outgroup", "x, 1859")) == "(x, 1859,(c,(a,b)))"


def test_supports_in_comments_are_read(draw):
    mrbayes = '((a,b)[&prob=9.5e-01,prob_range={0.9,1},prob(percent)="95"]:1[&length_mean=1],c,d);'
    assert shown(draw(mrbayes, "--cladogram")) == "(c,d,(a,b)0.95)"
    ours = (
        "(o,(a,b)40[&bremer=2,symmetric-frequency=60,symmetric-gc=40,bremer_upper_bound=true],c);"
    )
    assert shown(draw(ours)) == "(o,c,(a,b)≤2/40)"
    assert shown(draw(ours, "--supports", "symmetric-frequency,bremer")) == "(o,c,(a,b)60/≤2)"


def test_one_of_several_trees_or_their_consensus(draw):
    assert shown(draw(SEVERAL, "--tree", "4")) == "(o,c,(a,b),(d,e))"
    strict = draw(SEVERAL, "--consensus", "strict")
    assert shown(strict) == "(o,(c,d,e,(a,b)))" and "Strict consensus of 4 trees" in strict.texts
    assert shown(draw(SEVERAL, "--consensus", "majority")) == "(o,((a,b)100,(c,(d,e)75)75))"
    logged = "".join(f"tree gen.{n} = {tree}\n" for n, tree in enumerate(SEVERAL.split()))
    sampled = draw(f"#NEXUS\nbegin trees;\n{logged}end;", "--consensus", "majority")
    assert shown(sampled) == "(o,((a,b)100,(c,(d,e)100)67))"


def test_the_options_reach_the_figure(draw, tmp_path, capsys):
    (tmp_path / "m.tnt").write_text("xread 1 5\no 0\na 0\nb 1\nc 1\nd 1\n;")
    options = "--matrix m.tnt --numbers --focal c --group Name=c,d --title Mine --width two-column"
    drawn = draw("tread (0 (1 (2 (3 4))));", *options.split(), "--outgroup", "o,d")
    assert {"Name", "Mine", "1", "2"} <= set(drawn.texts) and round(drawn.width / MM) == 175
    assert [word.text for word in drawn.words if "font-weight" in word.style] == ["c"]
    assert "the root leaves out d" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (SEVERAL, "", "has 4 trees; give --tree N"),
        (SEVERAL, "--tree 5", "there is no tree 5"),
        (SEVERAL, "--tree 1 --consensus strict", "either a tree or a consensus"),
        ("(a,b,c);(a,b,x);", "--consensus strict", "only the first tree has c"),
        ("(Aus,b,c);", "--focal Auss", "focal: there is no taxon 'Auss' .nearest: 'Aus'"),
        ("(a,b,c);", "--group G=a,x", "group G: there is no taxon 'x'"),
        ("(a,b,c);", "--outgroup a,b,c", "but not all"),
        ("(a,b,c);", "--supports bremer", "no support named 'bremer'"),
        ("(a,b,c);", "--width wide", "is not a width"),
        ("(a,b,c);", "--out x.jpg", "must end in one of .pdf"),
        ("tread (0 (1 2));", "", "--matrix"),
        ("(a,b", "", "in.tre: .*do not balance"),
    ],
)
def test_bad_input_is_explained(draw, tmp_path, text, options, message):
    with pytest.raises(SystemExit, match=message):
        draw(text, *options.split())
    assert [path.name for path in tmp_path.iterdir()] == ["in.tre"]


def test_letters_that_the_font_lacks_are_reported(tmp_path):
    (tmp_path / "in.tre").write_text("(龍,Ñ,c);", "utf-8")
    assert "the font lacks 龍;" in cladebench("draw", "in.tre", "--out", "t.png", cwd=tmp_path)


def test_an_input_is_never_replaced(tmp_path):
    (tmp_path / "tree.svg").write_text("(a,b,c);")
    said = cladebench("draw", "tree.svg", "--out", tmp_path / "tree.svg", cwd=tmp_path, ok=False)
    assert "is an input" in said and (tmp_path / "tree.svg").read_text() == "(a,b,c);"


# One character marks each group of (o,(p,(a,(b,(c,(d,e)))))), and w is scored for none.
LADDER = """xread 5 8
o 00001 p 00001 a 10001 b 11001 c 11101 d 11111 e 11111 w ????1 ;"""


def test_a_search_draws_its_tree_and_finds_its_wildcard(tmp_path):
    (tmp_path / "m.tnt").write_text(LADDER)
    out = tmp_path / "out"
    main(["search", str(tmp_path / "m.tnt"), "--out", str(out)])
    assert rows_of(out / "wildcards.tsv") == [
        {"taxon": "w", "groups_before": "0", "groups_after": "4"}
    ]
    [ladder] = cb.parse_trees("(o,p,(a,(b,(c,(d,e)))));")
    assert cb.read_tree(out / "reduced.nex").with_taxa(ladder.taxa).splits() == ladder.splits()
    cb.draw(out, tmp_path / "again.pdf")
    assert (out / "tree.pdf").read_bytes() == (tmp_path / "again.pdf").read_bytes()
    options = ["--delete", "w", "--prune", "a,c", "--outgroup", "p,o", "--no-figure"]
    main(["search", str(tmp_path / "m.tnt"), "--out", str(out), *options])
    assert [row["taxon"] for row in rows_of(out / "wildcards.tsv")] == ["a", "c"]
    assert not (out / "tree.pdf").exists()
    cb.draw(out, tmp_path / "rooted.svg")
    drawn = Drawn((tmp_path / "rooted.svg").read_bytes())
    assert shown(drawn) == "((o,p),(a,(b,(c,(d,e)))))"
    assert "The single most parsimonious tree of 4 steps" in drawn.texts


def test_a_sample_is_drawn_to_scale_and_says_if_it_has_not_converged(tmp_path):
    options = ["--set", "sweeps=20", "--prune", "Fragmentum"]
    main(["sample", str(FISHES), "--out", str(tmp_path), *options])
    assert "Fragmentum" not in cb.read_tree(tmp_path / "reduced.nex").taxa
    assert [row["converged"] for row in rows_of(tmp_path / "wildcards.tsv")] == ["false"]
    cb.draw(tmp_path, tmp_path / "tree.svg")
    drawn = Drawn((tmp_path / "tree.svg").read_bytes())
    assert "NOT CONVERGED" in " ".join(drawn.texts) and "posterior probability" in drawn.texts[-1]
    assert len({drawn.branch_to(name).box[2] for name in ("Primus", "Dubius", "Lobatus")}) == 3


@pytest.mark.parametrize("prune", ["Primus", "Nobody"])
def test_a_bad_prune_is_refused_before_the_search(tmp_path, prune):
    with pytest.raises(SystemExit, match=f"prune: .*{prune}"):
        main(
            ["search", str(FISHES), f"--out={tmp_path}/o", "--outgroup=Primus", f"--prune={prune}"]
        )
    assert not (tmp_path / "o").exists()
