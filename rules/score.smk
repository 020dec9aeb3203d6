# Needs analyses/ of datasets with a true tree. Makes scores/ and the tables in tables/.

SCORE = Stage("score.run", STUDY.score_job)
TABLES = Stage("tables.run", lambda wildcards: STUDY.plan_job())


rule score_trees:
    """Collapse one method's trees at each threshold, and compare them with the true ones."""
    input:
        results=STUDY.score_inputs,
        since=SCORE.since,
    output:
        scores=f"{ROOT}/scores/{{dataset}}/{{method}}.npz",
    log:
        f"{ROOT}/logs/scores/{{dataset}}/{{method}}.log",
    localrule: True
    params:
        stage=SCORE.name,
        job=SCORE.job,
        receipt=SCORE.receipt,
    script:
        "../scripts/run_stage.py"


rule tabulate_scores:
    """Average the scores, and test the differences."""
    input:
        scores=STUDY.tabulate_inputs(),
        since=TABLES.since,
    output:
        tables=report(STUDY.benchmark_files(), category="Tables"),
    log:
        f"{ROOT}/logs/tables.log",
    localrule: True
    params:
        stage=TABLES.name,
        job=TABLES.job,
        receipt=TABLES.receipt,
    script:
        "../scripts/run_stage.py"
