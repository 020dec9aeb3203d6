"""Our traces as Tracer reads them, and what MrBayes says when it fails."""

import re
import subprocess

import numpy as np
import pytest
from helpers import FISHES, needs

from cladebench import BayesSettings, read_matrix, sample
from cladebench.core.errors import EngineError
from cladebench.engines.external import mrbayes
from cladebench.formats.results import analysis_files

needs_tracer = needs("loganalyser")  # from BEAST, and reads a trace with Tracer's own loader


def tracer(text, folder):
    """What Tracer's loader makes of a trace: the last step and the mean tree length."""
    (folder / "trace.log").write_text(text)
    words = ["loganalyser", "-burnin", "0", "trace.log"]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=120)
    if done.returncode or "Exception" in done.stderr:
        raise ValueError(done.stderr)
    last = re.search(r"maxState\s*= (\d+)", done.stdout)
    return int(last[1]), float(re.search(r"^tree_length\s+(\S+)", done.stdout, re.M)[1])


def check_traces(analysis, keep_trees, folder):
    files = analysis_files(analysis, 0, keep_trees)
    traces = [text for name, text in files.items() if name.startswith("trace-")]
    tables = [np.loadtxt(text.splitlines()[1:], ndmin=2) for text in traces]
    assert all(len(set(np.diff(table[:, 0]))) == 1 for table in tables)
    assert sum(map(len, tables)) == "".join(files["trees.nwk"]).count(";")
    last, length = tracer(traces[-1], folder)
    assert last == tables[-1][-1, 0]
    assert length == pytest.approx(tables[-1][:, 2].mean(), rel=1e-3)


@needs_tracer
def test_tracer_refuses_uneven_steps(tmp_path):
    rows = "".join(f"{step}\t1.5\n" for step in [*range(100, 1200, 100), 1150])
    with pytest.raises(ValueError, match="not consistent with previous spacing"):
        tracer("step\ttree_length\n" + rows, tmp_path)


@needs_tracer
@pytest.mark.parametrize(
    ("sweeps", "keep_trees"), [(333, None), (9001, None), (333, 100), (9001, 997)]
)
def test_tracer_reads_the_native_traces(sweeps, keep_trees, tmp_path):
    """The longer run is thinned as it goes."""
    settings = BayesSettings(sweeps=sweeps, runs=3, coding="variable")
    check_traces(sample(read_matrix(FISHES), settings), keep_trees, tmp_path)


@needs("mb")
@needs_tracer
@pytest.mark.parametrize(("generations", "every"), [(5050, 100), (13_000, 3)])
def test_tracer_reads_a_mrbayes_run_that_ends_off_the_grid(generations, every, tmp_path):
    """The second has so many samples that only some are read."""
    settings = BayesSettings(
        engine="mrbayes", runs=2, chains=1, generations=generations, sample_every=every
    )
    found = sample(read_matrix(FISHES), settings)
    assert generations - 2 * every < found.trace["step"][-1] < generations
    for keep_trees in (None, 50):
        check_traces(found, keep_trees, tmp_path)


@needs("mb")
@pytest.mark.parametrize(
    ("last_row", "command", "cause"),
    [
        ("111", "lset coding=odd", 'No valid match for argument "odd"'),
        ("111", "ctype ordered: 9", "Character number 9 is out of range"),
        ("111", "mcmc ngen=100 append=yes filename=out", "Could not find the checkpoint file"),
        ("111", "mcmc ngen=100 filename=no/out", 'Could not open file "no/out'),
        ("1x1", "showmodel", "Unrecognized Standard character 'x'"),
    ],
)
def test_a_failure_of_mrbayes_quotes_its_cause(last_row, command, cause, tmp_path):
    data = (
        "#NEXUS\nbegin data; dimensions ntax=4 nchar=3; format datatype=standard; matrix\n"
        f"A 000\nB 010\nC 101\nD {last_row}\n; end;\n"
    )
    with pytest.raises(EngineError, match=cause) as raised:
        mrbayes.run_script("mb", mrbayes.script(data, [command]), tmp_path, 60)
    assert "quitonerror" not in str(raised.value)
