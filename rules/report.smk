# Needs tables/. Makes figures/, settings.yaml and report.html.


rule record_settings:
    """Save the resolved settings, and remove tables and figures that they no longer call for."""
    output:
        settings=f"{ROOT}/settings.yaml",
    log:
        f"{ROOT}/logs/settings.log",
    localrule: True
    params:
        stage="report.record_settings",
        job=lambda wildcards: STUDY.report_job().model_dump_json(),
    script:
        "../scripts/run_stage.py"


rule draw_figures:
    """Draw every figure from the tables."""
    input:
        tables=STUDY.table_files(),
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
        stage="figures.run",
        job=lambda wildcards: STUDY.plan_job(drawn=True).model_dump_json(),
    script:
        "../scripts/run_stage.py"


rule write_report:
    """Put the answer, figures, tables and methods on one page."""
    input:
        tables=STUDY.table_files(),
        figures=list(STUDY.figures),
        settings=f"{ROOT}/settings.yaml",
    output:
        report=report(f"{ROOT}/report.html", category="Report"),
    log:
        f"{ROOT}/logs/report.log",
    localrule: True
    params:
        stage="report.run",
        job=lambda wildcards: STUDY.report_job().model_dump_json(),
    script:
        "../scripts/run_stage.py"
