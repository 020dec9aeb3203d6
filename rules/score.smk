# Needs analyses/ of datasets with a true tree. Makes scores/ and the tables in tables/.

SCORES = Jobs("scores")
TABLES = Jobs("tables")


rule score_trees:
    """Collapse one method's trees at each threshold, and compare them with the true ones."""
    input:
        matrices=ancient(SCORES.input("matrices")),
        analyses=ancient(SCORES.input("analyses")),
        chores=SCORES.chores,
    output:
        result=stored(SCORES.result),
    log:
        SCORES.log,
    benchmark:
        SCORES.benchmark
    priority: estimates.FIRST
    localrule: True
    params:
        request=SCORES.request,
        order=SCORES.order,
    script:
        "../scripts/score_trees.py"


rule tabulate_scores:
    """Average the scores, and test the differences."""
    input:
        matrices=ancient(TABLES.input("matrices")),
        scores=ancient(TABLES.input("scores")),
        chores=TABLES.chores,
    output:
        result=stored_tables(TABLES.result),
    log:
        TABLES.log,
    benchmark:
        TABLES.benchmark
    localrule: True
    params:
        request=TABLES.request,
        order=TABLES.order,
    script:
        "../scripts/tabulate_scores.py"
