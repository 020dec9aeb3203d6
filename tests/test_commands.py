import json
import resource

import pytest
from helpers import FISHES, ROOT, cladebench, rows_of

from cladebench import read_analysis, read_trees
from cladebench.cli.main import main


def test_inspect(tmp_path, capsys):
    (tmp_path / "m").write_text("xread 3 4\na 01?\nb 0-1\nc 120\nd 111\n;\nccode + 1 * ] 2;")
    main(["inspect", str(tmp_path / "m"), "--json", "--weight", "1=2"])
    facts = json.loads(capsys.readouterr().out)
    expected = {"taxa": 4, "characters": 3, "ordered": [2], "excluded": [3], "weights": [2, 1, 1]}
    assert facts | expected | {"missing": 1 / 12, "gaps": 1 / 12} == facts


def test_score(tmp_path, capsys):
    (tmp_path / "trees").write_text("((a,b),c,d,e);\n((a,c),b,(d,e));\n")
    (tmp_path / "true").write_text("((a,b),(c,(d,e)));")
    main(["score", str(tmp_path / "trees"), "--reference", str(tmp_path / "true")])
    rows = [list(row.values())[:6] for row in rows_of(capsys.readouterr().out)]
    assert [" ".join(row) for row in rows] == [
        "1 quartets 3 0 2 0.8",
        "1 splits 1 0 1 0.75",
        "2 quartets 3 2 0 0.6",
        "2 splits 1 1 0 0.5",
    ]


def test_search_sample_and_influence(tmp_path):
    given = ["--support", "jackknife", "--support", "bremer", "--replicates", "50"]
    main(["search", str(FISHES), "--out", str(tmp_path / "p"), "--outgroup", "Primus", *given])
    rows = rows_of(tmp_path / "p/splits.tsv")
    assert list(rows[0]) == ["split", "jackknife-frequency", "jackknife-gc", "bremer"]
    assert not any("Primus" in row["split"] for row in rows)
    assert all(len(tree.splits()) == 13 for tree in read_trees(tmp_path / "p/trees.nwk"))
    assert {"score", "cpu_seconds", "format_version"} <= set(
        json.loads((tmp_path / "p/summary.json").read_text())
    )
    for side in ("require", "forbid"):
        out = ["--out", str(tmp_path / side), f"--{side}", "Dubius,Incertus", "--set", "sweeps=40"]
        main(["sample", str(FISHES), *out])
    assert "NOT CONVERGED" in (tmp_path / "forbid/consensus.nex").read_text()
    assert read_analysis(tmp_path / "forbid").summary["converged"] is False
    sides = (str(tmp_path / side / "trees.nwk") for side in ("require", "forbid"))
    main(["influence", str(FISHES), *sides, "--out", str(tmp_path / "i")])
    rows = rows_of(tmp_path / "i/characters.tsv")
    assert len(rows) == 42 and rows[0]["character"] in ("12", "13", "14")
    assert float(rows[0]["difference"]) > 0 and (tmp_path / "i/influence.pdf").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--outgroup", "Archeus"], "nearest: 'Archaeus'"),
        (["--exclude", "40-50"], "40-50 is not among"),
        (["--concavity", "0"], "concavity: Input should be greater than 0"),
        (["--set", "hitz=3"], "hitz: unknown setting"),
        (["--engine", "tnt", "--set", "program=absent"], "'absent' was not found"),
    ],
)
def test_bad_options_stop_before_anything_is_written(tmp_path, words, message):
    with pytest.raises(SystemExit, match=message):
        main(["search", str(FISHES), "--out", str(tmp_path / "out"), *words])
    assert not (tmp_path / "out").exists()


def test_a_users_files_are_never_replaced(tmp_path):
    search = ["search", str(FISHES), "--out", str(tmp_path)]
    main(search)
    main([*search, "--concavity", "3"])  # our own files may be
    with pytest.raises(SystemExit, match="results of another command"):
        main(["sample", *search[1:]])
    for name, words in (("trees.nwk", search), ("study.yaml", ["init", str(tmp_path)])):
        (tmp_path / name).write_text("mine")
        with pytest.raises(SystemExit, match=name):
            main(words)
        assert (tmp_path / name).read_text() == "mine"


def test_a_write_that_fails_keeps_the_earlier_results(tmp_path):
    main(["search", str(FISHES), "--out", str(tmp_path)])
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    said = cladebench(
        "search", FISHES, "--out", tmp_path, "--concavity", 3, ok=False, preexec_fn=limit
    )
    assert "File too large" in said
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_results_of_format_1_open_whole():
    """The folders were written by release 0.1.0. The values are read off their files."""
    found, sampled = (read_analysis(ROOT / "tests/format-1" / n) for n in ("parsimony", "bayes"))
    assert found.consensus.values("bremer") == {0b11000: float("inf"), 0b11100: 1}
    assert found.summary["score"] == 5 and found.trees[0].splits() == {0b11000, 0b11100}
    assert len(sampled.trees) == 20 and sampled.trace["run"].tolist() == [1] * 10 + [2] * 10
    assert sampled.trees[0].split_lengths()[0b10100] == 2.53381
    assert sampled.trace["shape"][-1] == 0.09858206916 and not sampled.summary["converged"]


def test_a_later_format_is_refused_by_name(tmp_path):
    (tmp_path / "consensus.json").write_text('{"format_version": 2}')
    with pytest.raises(Exception, match="format version 2 needs a later release"):
        read_analysis(tmp_path)
