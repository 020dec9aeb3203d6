"""The choices that a Bayesian method leaves unset, and when two analyses are the same one."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import matrix_of, random_matrix

from cladebench import BayesSettings, read_analysis, sample, write_analysis
from cladebench.engines.registry import engine_for

INFORMATIVE, AUTAPOMORPHY, CONSTANT = "000111", "000001", "000000"


def completed(matrix, keep=None, **given):
    return engine_for(BayesSettings(**given)).completed(matrix, keep)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ([INFORMATIVE] * 19 + [AUTAPOMORPHY], "informative"),
        ([INFORMATIVE] * 18 + [AUTAPOMORPHY], "variable"),
        ([INFORMATIVE] * 18 + [AUTAPOMORPHY] + [CONSTANT] * 9, "variable"),
        ([INFORMATIVE, CONSTANT], "informative"),
        ([INFORMATIVE, "0001??"], "variable"),
        ([CONSTANT], "variable"),
    ],
)
def test_a_matrix_with_hardly_any_autapomorphies_gets_informative_coding(columns, expected):
    assert completed(matrix_of(*columns)).settings.coding == expected


def test_excluded_characters_do_not_decide_the_coding():
    matrix = matrix_of(INFORMATIVE, AUTAPOMORPHY, excluded=np.array([False, True]))
    assert completed(matrix).settings.coding == "informative"


@pytest.mark.parametrize(
    ("keep", "given", "expected"),
    [
        ("all", {}, "all"),
        ("variable", {}, "variable"),
        ("informative", {"coding": "variable"}, "variable"),
        (None, {"correction": "per-class"}, "variable"),
        (None, {"correction": "binary"}, "variable"),
        (None, {"engine": "mrbayes"}, "variable"),
    ],
)
def test_the_matrix_decides_only_when_nothing_else_does(keep, given, expected):
    settings = completed(matrix_of(INFORMATIVE), keep, **given).settings
    assert (settings.coding, settings.coding_reason) == (expected, "")


def test_the_choice_is_recorded_and_explained(tmp_path):
    matrix = matrix_of(*[INFORMATIVE] * 24, AUTAPOMORPHY)
    write_analysis(matrix, sample(matrix, BayesSettings(sweeps=20)), tmp_path / "out")
    facts = read_analysis(tmp_path / "out").facts
    assert (facts.settings["coding"], facts.settings["correction"]) == (
        "informative",
        "per-character",
    )
    chosen, dropped = facts.remarks()
    assert chosen.startswith("coding: informative was chosen, since 1 of the 25 variable")
    assert dropped == "left out as not informative: characters 25"
    assert not list(sample(matrix, BayesSettings(sweeps=20, coding="variable")).facts.remarks())


def test_mrbayes_refuses_the_per_character_correction():
    with pytest.raises(ValueError, match="only correction: binary"):
        BayesSettings(engine="mrbayes", correction="per-character")


def with_cell(cell, character=0, **given):
    """Three states, two states, and an autapomorphy; the first taxon has `cell` for one of them."""
    matrix = matrix_of("0001122", "0000111", "0000001", **given)
    cells = matrix.cells.copy()
    cells[0, character] = cell
    return replace(matrix, cells=cells)


@pytest.mark.parametrize(
    ("matrix", "coding", "same"),
    [
        (with_cell(0b1), "variable", True),
        (with_cell(0b1), "informative", True),
        (with_cell(0), "variable", False),
        (with_cell(0), "informative", False),
        (with_cell(0), "all", True),
        (with_cell(0b11), "variable", True),
        (with_cell(0b11, 1), "variable", False),
        (with_cell(0, 2), "variable", False),
        (with_cell(0, 2), "informative", True),
        (with_cell(0, excluded=np.array([True, False, False])), "variable", True),
        (random_matrix(np.random.default_rng(0), 8, 30), "all", True),
    ],
)
def test_two_corrections_have_one_identity_exactly_when_their_samples_agree(matrix, coding, same):
    old, new = (
        completed(matrix, coding=coding, correction=correction, sweeps=20, runs=2)
        for correction in ("per-class", None)
    )
    assert (old.identity(matrix) == new.identity(matrix)) == same
    first, second = (sample(matrix, engine.settings).trace for engine in (old, new))
    assert all(np.array_equal(first[name], second[name]) for name in first) == same
