# Needs analyses/ and hypotheses/ of a matrix without a true tree. Makes its tables and trees.

COMPARISON = Jobs("comparison")
DIAGNOSES = Jobs("diagnoses")
PLACES_OF_FOCAL = Jobs("places")
COSTS = Jobs("costs")
CHARACTERS = Jobs("characters")
PRIOR = Jobs("prior")
MAPS = Jobs("maps")


rule compare_methods:
    """List shared groups, conflicts and the taxa that blur a consensus."""
    input:
        matrices=ancient(COMPARISON.input("matrices")),
        analyses=ancient(COMPARISON.input("analyses")),
        chores=COMPARISON.chores,
    output:
        result=stored_tables(COMPARISON.result),
    log:
        COMPARISON.log,
    benchmark:
        COMPARISON.benchmark
    threads: COMPARISON.threads
    resources:
        mem_mb=usual_memory,
        runtime=usual_time,
    params:
        request=COMPARISON.request,
        order=COMPARISON.order,
    script:
        "../scripts/compare_methods.py"


rule diagnose_trees:
    """List each branch's apomorphies, and chosen characters' ancestral states."""
    input:
        matrices=ancient(DIAGNOSES.input("matrices")),
        analyses=ancient(DIAGNOSES.input("analyses")),
        chores=DIAGNOSES.chores,
    output:
        result=stored_tables(DIAGNOSES.result),
    log:
        DIAGNOSES.log,
    benchmark:
        DIAGNOSES.benchmark
    resources:
        mem_mb=usual_memory,
        runtime=usual_time,
    params:
        request=DIAGNOSES.request,
        order=DIAGNOSES.order,
    script:
        "../scripts/diagnose_trees.py"


rule place_focal_taxa:
    """Say where each method puts the focal taxa, and cost every other place."""
    input:
        matrices=ancient(PLACES_OF_FOCAL.input("matrices")),
        analyses=ancient(PLACES_OF_FOCAL.input("analyses")),
        chores=PLACES_OF_FOCAL.chores,
    output:
        result=stored_tables(PLACES_OF_FOCAL.result),
    log:
        PLACES_OF_FOCAL.log,
    benchmark:
        PLACES_OF_FOCAL.benchmark
    threads: PLACES_OF_FOCAL.threads
    resources:
        mem_mb=usual_memory,
        runtime=usual_time,
    params:
        request=PLACES_OF_FOCAL.request,
        order=PLACES_OF_FOCAL.order,
    script:
        "../scripts/place_focal_taxa.py"


rule cost_hypotheses:
    """Find each hypothesis's parsimony cost and posterior probability."""
    input:
        matrices=ancient(COSTS.input("matrices")),
        analyses=ancient(COSTS.input("analyses")),
        chores=COSTS.chores,
    output:
        result=stored_tables(COSTS.result),
    log:
        COSTS.log,
    benchmark:
        COSTS.benchmark
    resources:
        mem_mb=usual_memory,
        runtime=usual_time,
    params:
        request=COSTS.request,
        order=COSTS.order,
    script:
        "../scripts/cost_hypotheses.py"


rule weigh_characters:
    """Fit every character on each hypothesis's trees."""
    input:
        matrices=ancient(CHARACTERS.input("matrices")),
        analyses=ancient(CHARACTERS.input("analyses")),
        chores=CHARACTERS.chores,
    output:
        result=stored_tables(CHARACTERS.result),
    log:
        CHARACTERS.log,
    benchmark:
        CHARACTERS.benchmark
    threads: CHARACTERS.threads
    resources:
        mem_mb=usual_memory,
        runtime=usual_time,
    params:
        request=CHARACTERS.request,
        order=CHARACTERS.order,
    script:
        "../scripts/weigh_characters.py"


rule check_prior:
    """Count where the prior alone puts the focal taxa."""
    input:
        matrices=ancient(PRIOR.input("matrices")),
        analyses=ancient(PRIOR.input("analyses")),
        chores=PRIOR.chores,
    output:
        result=stored_tables(PRIOR.result),
    log:
        PRIOR.log,
    benchmark:
        PRIOR.benchmark
    resources:
        mem_mb=usual_memory,
        runtime=usual_time,
    params:
        request=PRIOR.request,
        order=PRIOR.order,
    script:
        "../scripts/check_prior.py"


rule map_characters:
    """Sample the histories of chosen characters."""
    input:
        matrices=ancient(MAPS.input("matrices")),
        analyses=ancient(MAPS.input("analyses")),
        chores=MAPS.chores,
    output:
        result=stored_tables(MAPS.result),
    log:
        MAPS.log,
    benchmark:
        MAPS.benchmark
    resources:
        mem_mb=usual_memory,
        runtime=usual_time,
    params:
        request=MAPS.request,
        order=MAPS.order,
    script:
        "../scripts/map_characters.py"
