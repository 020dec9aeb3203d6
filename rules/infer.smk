# Needs matrices/. Makes analyses/DATASET/METHOD/BATCH/ and hypotheses/DATASET/.


rule compile_kernels:
    """Compile an engine once, for all the jobs that use it."""
    output:
        mark=f"{ROOT}/logs/compiled-{{engine}}",
    log:
        f"{ROOT}/logs/compile-{{engine}}.log",
    resources:
        mem_mb=usual_memory,
        runtime=usual_time,
    params:
        stage="infer.compile_kernels",
        job=as_json(STUDY.compile_job),
    script:
        "../scripts/run_stage.py"


rule infer_trees:
    """Run one method on a batch of matrices."""
    input:
        matrices=f"{ROOT}/matrices/{{dataset}}/{{batch}}",
        kernels=ancient(STUDY.kernels),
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
        stage="infer.run",
        job=as_json(STUDY.infer_job),
    script:
        "../scripts/run_stage.py"


rule infer_under_hypothesis:
    """Run one method under a hypothesis, after an experiment, or both."""
    input:
        matrices=f"{ROOT}/matrices/{{dataset}}/batch-001",
        kernels=ancient(STUDY.kernels),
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
        stage="infer.run",
        job=as_json(STUDY.infer_job),
    script:
        "../scripts/run_stage.py"


rule combine_methods:
    """Keep the splits that several methods share."""
    input:
        parts=lambda wildcards: STUDY.combine_job(wildcards).parts,
    output:
        analyses=directory(f"{ROOT}/analyses/{{dataset}}/{{method}}/{{batch}}"),
    log:
        f"{ROOT}/logs/analyses/{{dataset}}/{{method}}/{{batch}}.log",
    wildcard_constraints:
        method=STUDY.method_pattern("consensus"),
    localrule: True
    params:
        stage="infer.combine",
        job=as_json(STUDY.combine_job),
    script:
        "../scripts/run_stage.py"
