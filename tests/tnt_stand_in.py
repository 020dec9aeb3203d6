"""Stands in for TNT: tnt_stand_in.py STEM SCORE bground proc TASK.run,

It replays the real output in the files STEM.tre, STEM.con.tre, STEM.sym and STEM.jak. There is
none for a search that forbids a group, so that is answered by the native engine.
"""

import re
import shutil
import sys
from pathlib import Path


def main(stem, score, *words):
    assert words[:2] == ("bground", "proc")
    task = words[2].removesuffix(".run,")
    script = Path(f"{task}.run").read_text()
    log = f"Best score: {score}.\n"
    if task in ("search", "consensus"):
        shutil.copy(stem + {"search": ".tre", "consensus": ".con.tre"}[task], f"{task}.tre")
    elif task in ("symmetric", "jackknife"):
        log = Path(stem + {"symmetric": ".sym", "jackknife": ".jak"}[task]).read_text()
    else:
        import cladebench
        from cladebench.formats.tree_writers import newick

        matrix = cladebench.read_matrix("matrix.tnt")
        group = [matrix.taxa[int(row)] for row in re.search(r"force - \[(.*)\]", script)[1].split()]
        settings = cladebench.ParsimonySettings(support=[], constraints={"forbid": group})
        found = cladebench.search(matrix, settings)
        tree = re.sub(r"T(\d+)", lambda name: f"{int(name[1]) - 1} ", newick(found.trees[0]))
        Path(f"{task}.tre").write_text(f"tread 'a tree'\n{tree.replace(',', '')}\nproc-;\n")
        log = f"Best score: {found.summary['score']:g}.\n"
    Path(f"{task}.log").write_text(log + re.search(r"quote (\w+)", script)[1])


if __name__ == "__main__":
    main(*sys.argv[1:])
