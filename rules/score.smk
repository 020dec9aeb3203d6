# Needs analyses/ of datasets with a true tree. Makes scores/ and the tables in tables/.


rule score_trees:
    """Collapse one method's trees at each threshold, and compare them with the true ones."""
    input:
        results=STUDY.score_inputs,
    output:
        scores=f"{ROOT}/scores/{{dataset}}/{{method}}.npz",
    log:
        f"{ROOT}/logs/scores/{{dataset}}/{{method}}.log",
    localrule: True
    params:
        stage="score.run",
        job=as_json(STUDY.score_job),
    script:
        "../scripts/run_stage.py"


rule tabulate_scores:
    """Average the scores, and test the differences."""
    input:
        scores=STUDY.tabulate_inputs(),
    output:
        tables=report(STUDY.benchmark_files(), category="Tables"),
    log:
        f"{ROOT}/logs/tables.log",
    localrule: True
    params:
        stage="tables.run",
        job=lambda wildcards: STUDY.plan_job().model_dump_json(),
    script:
        "../scripts/run_stage.py"
