# Needs matrices/. Makes analyses/DATASET/METHOD/BATCH/ and hypotheses/DATASET/.

ANALYSES = Jobs("analyses")
VARIANTS = Jobs("hypotheses")


rule compile_kernels:
    """Compile an engine once, for all the jobs that use it."""
    output:
        mark=touch(f"{ROOT}/logs/compiled/{{kernels}}"),
    log:
        f"{ROOT}/logs/compiled/{{kernels}}.log",
    benchmark:
        f"{ROOT}/logs/benchmarks/compiled/{{kernels}}.tsv"
    priority: estimates.FIRST + 1
    resources:
        mem_mb=usual_memory,
        runtime=usual_time,
    params:
        methods=lambda wildcards: STUDY.to_compile(wildcards.kernels),
        plugins=list(map(str, STUDY.plan.plugins)),
    script:
        "../scripts/compile_kernels.py"


rule infer_trees:
    """Run one method on a batch of matrices."""
    input:
        matrices=ancient(ANALYSES.input("matrices")),
        chores=ANALYSES.chores,
    output:
        result=stored(ANALYSES.result),
    log:
        ANALYSES.log,
    benchmark:
        ANALYSES.benchmark
    wildcard_constraints:
        method=any_of(STUDY.plan.engines),
    priority: ANALYSES.priority
    conda:
        ANALYSES.environment
    threads: ANALYSES.threads
    resources:
        mem_mb=ANALYSES.memory,
        runtime=ANALYSES.time,
    params:
        request=ANALYSES.request,
        order=ANALYSES.order,
    script:
        "../scripts/infer_trees.py"


rule infer_under_hypothesis:
    """Run one method under a hypothesis, after an experiment, or both."""
    input:
        matrices=ancient(VARIANTS.input("matrices")),
        chores=VARIANTS.chores,
    output:
        result=stored(VARIANTS.result),
    log:
        VARIANTS.log,
    benchmark:
        VARIANTS.benchmark
    priority: VARIANTS.priority
    conda:
        VARIANTS.environment
    threads: VARIANTS.threads
    resources:
        mem_mb=VARIANTS.memory,
        runtime=VARIANTS.time,
    params:
        request=VARIANTS.request,
        order=VARIANTS.order,
    script:
        "../scripts/infer_trees.py"


rule combine_methods:
    """Keep the splits that several methods share."""
    input:
        parts=ancient(ANALYSES.input("parts")),
        chores=ANALYSES.chores,
    output:
        result=stored(ANALYSES.result),
    log:
        ANALYSES.log,
    benchmark:
        ANALYSES.benchmark
    wildcard_constraints:
        method=any_of(STUDY.plan.study.combinations),
    priority: estimates.FIRST
    localrule: True
    params:
        request=ANALYSES.request,
        order=ANALYSES.order,
    script:
        "../scripts/combine_methods.py"
