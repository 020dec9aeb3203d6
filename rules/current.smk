# Keeps the paths of the manual, such as tables/means.tsv, in step with the store.
# Each job copies its own result there. These rules see to the results that no job has to make.


rule set_aside:
    """Take outdated files out of the way, and bring back the current results of earlier runs.

    Every run that changes anything has this output, so Snakemake lets only one at a time go ahead.
    """
    output:
        mark=temp(touch(f"{ROOT}/logs/tidied")),
    log:
        f"{ROOT}/logs/set-aside.log",
    benchmark:
        f"{ROOT}/logs/benchmarks/set-aside.tsv"
    localrule: True
    params:
        root=lambda wildcards: ROOT,
        current=lambda wildcards: list(map(str, schedule().current_folders)),
    script:
        "../scripts/set_aside.py"


rule show_file:
    """Let a file of the manual be asked for by its path."""
    input:
        result=ancient(shown),
        chores=lambda wildcards: schedule().tidying,
    output:
        shown=update(f"{ROOT}/{{path}}"),
    log:
        f"{ROOT}/logs/shown/{{path}}.log",
    wildcard_constraints:
        path=r"[^/]+|(tables|trees|figures|scores)/.+",
    localrule: True
    shell:
        "ls -d {output.shown:q} >{log:q} 2>&1"


use rule show_file as show_folder with:
    output:
        shown=update(directory(f"{ROOT}/{{path}}")),
    wildcard_constraints:
        path=r"(matrices|analyses|hypotheses|generators|power)/.+",
