# cladebench: compare tree-inference methods on morphological characters.

from snakemake.utils import min_version

min_version("9.27")

# Snakemake would merge a user's study over this one, so it is read only when there is no other.
if not workflow.config_settings.configfiles and not {"datasets", "methods"} & set(config):

    configfile: Path(workflow.basedir, "config", "config.yaml")


include: "rules/common.smk"
include: "rules/matrices.smk"
include: "rules/infer.smk"
include: "rules/score.smk"
include: "rules/compare.smk"
include: "rules/trust.smk"
include: "rules/report.smk"
include: "rules/current.smk"


rule all:
    default_target: True
    input:
        report=lambda wildcards: schedule().folder(STUDY.report),
        chores=lambda wildcards: schedule().last_chores,
