# Needs tables/. Makes figures/, settings.yaml and report.html.

SETTINGS = Stage("report.record_settings", lambda wildcards: STUDY.report_job())
FIGURES = Stage("figures.run", lambda wildcards: STUDY.plan_job(drawn=True))
REPORT = Stage("report.run", lambda wildcards: STUDY.report_job())


rule record_settings:
    """Save the resolved settings, and remove tables and figures that they no longer call for."""
    input:
        since=SETTINGS.since,
    output:
        settings=f"{ROOT}/settings.yaml",
    log:
        f"{ROOT}/logs/settings.log",
    localrule: True
    params:
        stage=SETTINGS.name,
        job=SETTINGS.job,
        receipt=SETTINGS.receipt,
    script:
        "../scripts/run_stage.py"


rule draw_figures:
    """Draw every figure from the tables."""
    input:
        tables=STUDY.table_files(),
        since=FIGURES.since,
    output:
        figures=[
            report(
                file,
                caption=f"captions/{figure.kind}.rst",
                category="Figures",
                subcategory=figure.kind,
            )
            for file, figure in STUDY.figures.items()
        ],
    log:
        f"{ROOT}/logs/figures.log",
    localrule: True
    params:
        stage=FIGURES.name,
        job=FIGURES.job,
        receipt=FIGURES.receipt,
    script:
        "../scripts/run_stage.py"


rule write_report:
    """Put the answer, figures, tables and methods on one page."""
    input:
        tables=STUDY.table_files(),
        figures=list(STUDY.figures),
        settings=f"{ROOT}/settings.yaml",
        since=REPORT.since,
    output:
        report=report(f"{ROOT}/report.html", category="Report"),
    log:
        f"{ROOT}/logs/report.log",
    localrule: True
    params:
        stage=REPORT.name,
        job=REPORT.job,
        receipt=REPORT.receipt,
    script:
        "../scripts/run_stage.py"
