# Makes matrices/DATASET/BATCH/, from the settings or from the user's files.

MATRICES = Stage("matrices.run", STUDY.matrices_job)


rule prepare_matrices:
    """Simulate or read a batch of matrices."""
    input:
        files=STUDY.matrices_inputs,
        since=MATRICES.since,
    output:
        matrices=directory(f"{ROOT}/matrices/{{dataset}}/{{batch}}"),
    log:
        f"{ROOT}/logs/matrices/{{dataset}}/{{batch}}.log",
    resources:
        mem_mb=usual_memory,
        runtime=usual_time,
    params:
        stage=MATRICES.name,
        job=MATRICES.job,
        receipt=MATRICES.receipt,
    script:
        "../scripts/run_stage.py"
