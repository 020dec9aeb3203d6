# Needs matrices/. Makes analyses/DATASET/METHOD/BATCH/ and hypotheses/DATASET/.

COMPILE = Stage("infer.compile_kernels", STUDY.compile_job)
INFER = Stage("infer.run", STUDY.infer_job)
COMBINE = Stage("infer.combine", STUDY.combine_job)


rule compile_kernels:
    """Compile an engine once, for all the jobs that use it."""
    input:
        since=COMPILE.since,
    output:
        mark=f"{ROOT}/logs/compiled-{{engine}}",
    log:
        f"{ROOT}/logs/compile-{{engine}}.log",
    resources:
        mem_mb=usual_memory,
        runtime=usual_time,
    params:
        stage=COMPILE.name,
        job=COMPILE.job,
        receipt=COMPILE.receipt,
    script:
        "../scripts/run_stage.py"


rule infer_trees:
    """Run one method on a batch of matrices."""
    input:
        matrices=f"{ROOT}/matrices/{{dataset}}/{{batch}}",
        kernels=ancient(STUDY.kernels),
        since=INFER.since,
    output:
        analyses=directory(f"{ROOT}/analyses/{{dataset}}/{{method}}/{{batch}}"),
    log:
        f"{ROOT}/logs/analyses/{{dataset}}/{{method}}/{{batch}}.log",
    wildcard_constraints:
        method=STUDY.method_pattern("parsimony", "bayes", "command"),
    threads: STUDY.threads
    resources:
        mem_mb=inference_memory,
        runtime=inference_time,
    params:
        stage=INFER.name,
        job=INFER.job,
        receipt=INFER.receipt,
    script:
        "../scripts/run_stage.py"


rule infer_under_hypothesis:
    """Run one method under a hypothesis, after an experiment, or both."""
    input:
        matrices=f"{ROOT}/matrices/{{dataset}}/batch-001",
        kernels=ancient(STUDY.kernels),
        since=INFER.since,
    output:
        analysis=directory(
            f"{ROOT}/hypotheses/{{dataset}}/{{experiment}}/{{hypothesis}}/{{method}}"
        ),
    log:
        f"{ROOT}/logs/hypotheses/{{dataset}}/{{experiment}}/{{hypothesis}}/{{method}}.log",
    threads: STUDY.threads
    resources:
        mem_mb=inference_memory,
        runtime=inference_time,
    params:
        stage=INFER.name,
        job=INFER.job,
        receipt=INFER.receipt,
    script:
        "../scripts/run_stage.py"


rule combine_methods:
    """Keep the splits that several methods share."""
    input:
        parts=lambda wildcards: STUDY.combine_job(wildcards).parts,
        since=COMBINE.since,
    output:
        analyses=directory(f"{ROOT}/analyses/{{dataset}}/{{method}}/{{batch}}"),
    log:
        f"{ROOT}/logs/analyses/{{dataset}}/{{method}}/{{batch}}.log",
    wildcard_constraints:
        method=STUDY.method_pattern("consensus"),
    localrule: True
    params:
        stage=COMBINE.name,
        job=COMBINE.job,
        receipt=COMBINE.receipt,
    script:
        "../scripts/run_stage.py"
