# Needs analyses/ and hypotheses/ of a matrix without a true tree. Makes its tables and trees.

COMPARE = Stage("compare.run", subject_job)
COSTS = Stage("hypotheses.costs", subject_job)
CHARACTERS = Stage("hypotheses.characters", subject_job)
PRIOR = Stage("hypotheses.prior", subject_job)
MAPS = Stage("maps.run", subject_job)


rule compare_methods:
    """List shared groups, conflicts and the taxa that blur a consensus."""
    input:
        results=lambda wildcards: STUDY.subject_inputs(wildcards),
        since=COMPARE.since,
    output:
        files=STUDY.comparison_files("{subject}"),
    log:
        f"{ROOT}/logs/compare/{{subject}}/methods.log",
    resources:
        mem_mb=usual_memory,
        runtime=usual_time,
    params:
        stage=COMPARE.name,
        job=COMPARE.job,
        receipt=COMPARE.receipt,
    script:
        "../scripts/run_stage.py"


rule cost_hypotheses:
    """Find each hypothesis's parsimony cost and posterior probability."""
    input:
        results=lambda wildcards: STUDY.subject_inputs(wildcards, prior=False),
        since=COSTS.since,
    output:
        hypotheses=report(f"{ROOT}/tables/{{subject}}/hypotheses.tsv", category="Tables"),
        steps=report(f"{ROOT}/tables/{{subject}}/steps.tsv", category="Tables"),
    log:
        f"{ROOT}/logs/compare/{{subject}}/costs.log",
    resources:
        mem_mb=usual_memory,
        runtime=usual_time,
    params:
        stage=COSTS.name,
        job=COSTS.job,
        receipt=COSTS.receipt,
    script:
        "../scripts/run_stage.py"


rule weigh_characters:
    """Fit every character on each hypothesis's trees."""
    input:
        results=lambda wildcards: STUDY.subject_inputs(wildcards, prior=False),
        since=CHARACTERS.since,
    output:
        characters=report(f"{ROOT}/tables/{{subject}}/characters.tsv", category="Tables"),
        sides=report(f"{ROOT}/tables/{{subject}}/sides.tsv", category="Tables"),
    log:
        f"{ROOT}/logs/compare/{{subject}}/characters.log",
    resources:
        mem_mb=usual_memory,
        runtime=usual_time,
    params:
        stage=CHARACTERS.name,
        job=CHARACTERS.job,
        receipt=CHARACTERS.receipt,
    script:
        "../scripts/run_stage.py"


rule check_prior:
    """Count where the prior alone puts the focal taxa."""
    input:
        results=lambda wildcards: STUDY.subject_inputs(wildcards, "bayes", prior=True),
        since=PRIOR.since,
    output:
        prior=report(f"{ROOT}/tables/{{subject}}/prior.tsv", category="Tables"),
    log:
        f"{ROOT}/logs/compare/{{subject}}/prior.log",
    resources:
        mem_mb=usual_memory,
        runtime=usual_time,
    params:
        stage=PRIOR.name,
        job=PRIOR.job,
        receipt=PRIOR.receipt,
    script:
        "../scripts/run_stage.py"


rule map_characters:
    """Sample the histories of chosen characters."""
    input:
        results=lambda wildcards: STUDY.subject_inputs(wildcards, "bayes", prior=False),
        since=MAPS.since,
    output:
        changes=report(f"{ROOT}/tables/{{subject}}/changes.tsv", category="Tables"),
        maps=f"{ROOT}/tables/{{subject}}/maps.json",
    log:
        f"{ROOT}/logs/compare/{{subject}}/maps.log",
    resources:
        mem_mb=usual_memory,
        runtime=usual_time,
    params:
        stage=MAPS.name,
        job=MAPS.job,
        receipt=MAPS.receipt,
    script:
        "../scripts/run_stage.py"
