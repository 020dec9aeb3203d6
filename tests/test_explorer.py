"""The report's tree explorer, used as a reader would use it."""

import jinja2
import pytest
from browser import opened
from helpers import ROOT, needs

from cladebench.core.captions import NodeSupports
from cladebench.core.rooting import root_on
from cladebench.core.tree import Tree
from cladebench.report.explorer import ApomorphyRow, ExploredTree, Explorer

pytestmark = needs("chromium")
IMAGE = '<img src=x onerror="document.title=1">'
SCRIPT = "</script><script>document.title=1</script><!--"
TAXA = (
    "Outgroup",
    "Aus_bus",
    "Aus sp.",
    IMAGE,
    SCRIPT,
    "__proto__",
    "Ñandú $& ${x} {{ 7*7 }} '\"\\ 龍",
)
AUS, NASTY, RIVAL, REST = 0b0000110, 0b0011000, 0b0001100, 0b1111110
PAGE = """<!DOCTYPE html><meta charset="utf-8"><title>Safe</title><link rel="icon" href="data:,">
{% for explorer in explorers %}
<section id="m{{ loop.index }}">{% include "explorer.html" %}</section>
{% endfor %}"""


def tree(*splits):
    return root_on(Tree.from_splits(TAXA, splits), [0])


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    changes = {
        AUS: [
            ApomorphyRow(7, "Fin", "absent", "lobed", "unambiguous", True),
            ApomorphyRow(12, IMAGE, SCRIPT, "__proto__", "ACCTRAN", False),
        ],
        0b10: [ApomorphyRow(3, "Tail", "0", "1", "DELTRAN", False)],
        REST: [ApomorphyRow(1, "Jaw", "0", "1", "unambiguous", True)],
    }
    supports = NodeSupports(("Bremer", "GC"), {AUS: ("≤2", "87"), NASTY: ("1", "5")})
    posterior = NodeSupports(("posterior probability",), {RIVAL: ("0.61",)})
    trees = [
        ExploredTree("equal", tree(AUS, NASTY), "Strict consensus", supports, changes),
        ExploredTree(SCRIPT, tree(RIVAL), IMAGE, posterior),
        ExploredTree("__proto__", tree(AUS), "Third", apomorphies={}),
    ]
    explorer = Explorer(trees, {AUS: 1, NASTY: 2, RIVAL: 3}, focal=["Aus bus"])
    loader = jinja2.FileSystemLoader(ROOT / "src/cladebench/report")
    template = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).from_string(
        PAGE
    )
    path = tmp_path_factory.mktemp("explorer") / "page.html"
    path.write_text(template.render(explorers=[explorer] * 4), "utf-8")  # one for each test
    with opened(path) as page:
        yield page, path


@pytest.fixture
def page(browser):
    page, path = browser
    yield page
    assert page.each("title") == ["Safe"] and page.each("img") == []
    assert page.heard("Runtime.exceptionThrown") == []
    assert [r["request"]["url"] for r in page.heard("Network.requestWillBeSent")] == [path.as_uri()]


def test_a_click_gives_supports_and_apomorphies(page):
    untouched = page.each("#m2 .details")
    page.click('#m1 [aria-label="Node 1"] rect')
    assert page.each("#m1 .details > :not(table)") == [
        *("Node 1", "2 taxa: Aus bus; Aus sp.", "Bremer: ≤2; GC: 87"),
    ]
    assert page.each("#m1 td") == [
        *("7", "Fin", "absent", "lobed", "unambiguous", "unique"),
        *("12", IMAGE, SCRIPT, "__proto__", "ACCTRAN", "homoplastic"),
    ]
    assert page.each("#m1 .details i") == ["Aus bus", "Aus"]
    page.click("#m1 .focal text")
    assert page.each("#m1 h4, #m1 td") == [
        "Aus bus",
        "3",
        "Tail",
        "0",
        "1",
        "DELTRAN",
        "homoplastic",
    ]
    page.click('#m1 [aria-label="The ingroup"] rect')
    assert page.each("#m1 td")[:2] == ["1", "Jaw"]
    page.click('#m1 [aria-label="Outgroup"] text')
    assert page.each("#m1 h4, #m1 td") == ["Outgroup"]
    assert page.each("#m2 .details") == untouched


def test_typing_finds_any_name(page):
    page.click("#m2 input")
    for typed, name in {
        "nandu $& ${": TAXA[6],
        "</scr": SCRIPT,
        "<IMG": IMAGE,
        "__pro": "proto",
        "龍": TAXA[6],
    }.items():
        page.press(*typed)
        assert page.each("#m2 .count, #m2 .found text, #m2 h4") == ["1 match", name, name]
        page.press(*["Backspace"] * len(typed))
    page.press(*"aus")
    assert page.each("#m2 .count, #m2 h4") == ["2 matches", "Aus bus"]
    page.press("Enter")
    assert page.each("#m2 h4") == ["Aus sp."]
    page.press(*".*")
    assert page.each("#m2 .count, #m2 .found") == ["0 matches"]


def test_the_keyboard_reaches_every_node(page):
    page.click("#m3 input")
    page.press("Tab", "Enter")
    visited = page.each("#m3 h4")
    for _ in range(10):
        page.press("ArrowDown")
        visited += page.each("#m3 h4")
    assert visited == [
        *("The root", "Outgroup", "The ingroup", "proto", TAXA[6]),
        *("Node 1", "Aus bus", "Aus sp.", "Node 2", IMAGE, SCRIPT),
    ]
    page.press("ArrowLeft")
    assert page.each("#m3 :focus text") == ["2"]
    page.press("Tab")
    assert page.each("#m3 :focus", "e.className") == ["details"]


def test_a_chosen_group_is_followed_from_method_to_method(page):
    assert page.each("#m4 option") == ["equal", SCRIPT, "__proto__"]
    page.click('#m4 [aria-label="Node 1"] rect')
    page.each("#m4 select", "e.focus()")
    page.press("ArrowDown")
    assert page.each("#m4 .caption, #m4 .details") == [IMAGE, "Node 1 is not on this tree."]
    page.press("ArrowDown")
    assert page.each("#m4 h4, #m4 .details p:last-child") == ["Node 1", "No apomorphies."]
    page.press("ArrowUp")
    page.click('#m4 [aria-label="Node 3"] rect')
    assert "posterior probability: 0.61" in page.each("#m4 .details p")
