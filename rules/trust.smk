# Needs analyses/ of a matrix without a true tree. Makes matrices/ like it and, once those are
# analysed, its tables on trust.

GENERATORS = Jobs("generators")
POWER = Jobs("power")
TRUST = Jobs("trust")


rule fit_generator:
    """Fit one generator to a matrix, and test whether it gives matrices like it."""
    input:
        matrices=ancient(GENERATORS.input("matrices")),
        analyses=ancient(GENERATORS.input("analyses")),
        chores=GENERATORS.chores,
    output:
        result=stored(GENERATORS.result),
    log:
        GENERATORS.log,
    benchmark:
        GENERATORS.benchmark
    priority: estimates.FIRST
    resources:
        mem_mb=usual_memory,
        runtime=usual_time,
    params:
        request=GENERATORS.request,
        order=GENERATORS.order,
    script:
        "../scripts/fit_generator.py"


rule imitate_matrix:
    """Simulate a batch of matrices like a real one."""
    input:
        matrices=ancient(MATRICES.input("matrices")),
        generator=ancient(MATRICES.input("generator")),
        chores=MATRICES.chores,
    output:
        result=stored(MATRICES.result),
    log:
        MATRICES.log,
    benchmark:
        MATRICES.benchmark
    wildcard_constraints:
        dataset=any_of(IMITATIONS),
    priority: estimates.FIRST
    resources:
        mem_mb=usual_memory,
        runtime=usual_time,
    params:
        request=MATRICES.request,
        order=MATRICES.order,
    script:
        "../scripts/imitate_matrix.py"


rule measure_power:
    """Run one method on matrices that are simulated under a hypothesis."""
    input:
        matrices=ancient(POWER.input("matrices")),
        analyses=ancient(POWER.input("analyses")),
        generators=ancient(POWER.input("generators")),
        chores=POWER.chores,
    output:
        result=stored(POWER.result),
    log:
        POWER.log,
    benchmark:
        POWER.benchmark
    conda:
        POWER.environment
    resources:
        mem_mb=POWER.memory,
        runtime=POWER.time,
    params:
        request=POWER.request,
        order=POWER.order,
    script:
        "../scripts/measure_power.py"


rule calibrate_clades:
    """Say how often a clade with the real supports was true."""
    input:
        matrices=ancient(TRUST.input("matrices")),
        analyses=ancient(TRUST.input("analyses")),
        generators=ancient(TRUST.input("generators")),
        simulations=ancient(TRUST.input("simulations")),
        power=ancient(TRUST.input("power")),
        chores=TRUST.chores,
    output:
        result=stored_tables(TRUST.result),
    log:
        TRUST.log,
    benchmark:
        TRUST.benchmark
    localrule: True
    params:
        request=TRUST.request,
        order=TRUST.order,
    script:
        "../scripts/calibrate_clades.py"
