import json
import re
import runpy

import jsonschema
import pytest
from helpers import ROOT

from cladebench.study.study_file import read_study_file


def test_generated_files_are_current():
    for name, write in runpy.run_path(str(ROOT / "docs/generate.py"))["FILES"].items():
        assert (ROOT / name).read_text("utf-8") == write(), "run docs/generate.py"


def test_the_schema_accepts_the_shipped_studies_and_no_misspelt_key():
    schema = json.loads((ROOT / "config/schema.json").read_text())
    for path in ROOT.glob("config/**/*.yaml"):
        study = json.loads(json.dumps(read_study_file(path)))
        jsonschema.validate(study, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(study | {"sead": 1}, schema)


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
