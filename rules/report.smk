# Needs tables/. Makes figures/, report.html, answer.txt and settings.yaml.

FIGURES = Jobs("figures")
REPORT = Jobs("report")


rule draw_figures:
    """Draw every figure from the tables."""
    input:
        tables=ancient(FIGURES.input("tables")),
        scores=ancient(FIGURES.input("scores")),
        chores=FIGURES.chores,
    output:
        result=report(
            stored(FIGURES.result),
            patterns=["{figure}.png", "{figure}.pdf", "{figure}.svg"],
            caption="captions/figure.rst",
            category="Figures",
        ),
    log:
        FIGURES.log,
    benchmark:
        FIGURES.benchmark
    localrule: True
    params:
        request=FIGURES.request,
        order=FIGURES.order,
        captions=captions,
    script:
        "../scripts/draw_figures.py"


rule write_report:
    """Put the answer, figures, tables and methods on one page."""
    input:
        tables=ancient(REPORT.input("tables")),
        figures=ancient(REPORT.input("figures")),
        matrices=ancient(REPORT.input("matrices")),
        analyses=ancient(REPORT.input("analyses")),
        chores=REPORT.chores,
    output:
        result=report(stored(REPORT.result), patterns=["{page}.html"], category="Report"),
    log:
        REPORT.log,
    benchmark:
        REPORT.benchmark
    localrule: True
    params:
        request=REPORT.request,
        order=REPORT.order,
    script:
        "../scripts/write_report.py"
