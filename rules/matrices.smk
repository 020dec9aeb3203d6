# Makes matrices/DATASET/BATCH/, from the settings or from the user's files.

MATRICES = Jobs("matrices")
IMITATIONS = [each.name for each in STUDY.plan.datasets.values() if each.imitates]


rule prepare_matrices:
    """Simulate or read a batch of matrices."""
    input:
        matrices=ancient(MATRICES.input("matrices")),
        named=ancient(MATRICES.input("named")),
        chores=MATRICES.chores,
    output:
        result=stored(MATRICES.result),
    log:
        MATRICES.log,
    benchmark:
        MATRICES.benchmark
    wildcard_constraints:
        dataset=f"(?!(?:{any_of(IMITATIONS)})/)[^/]+",
    priority: estimates.FIRST
    resources:
        mem_mb=usual_memory,
        runtime=usual_time,
    params:
        request=MATRICES.request,
        order=MATRICES.order,
    script:
        "../scripts/prepare_matrices.py"
