"""Record what Jinja2 3.1 gives for each template in a file of cases.

To add a case, add a line with only its "template" to language.json and run:

    python3 record.py language.json

The templates in this folder are model-written.
"""
import json
import sys

from jinja2.sandbox import SandboxedEnvironment

env = SandboxedEnvironment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])


def record(template):
    try:
        return {"template": template, "expected": env.from_string(template).render()}
    except Exception as error:
        return {"template": template, "error": type(error).__name__}


with open(sys.argv[1], encoding="utf-8") as file:
    cases = [record(case["template"]) for case in json.load(file)]
with open(sys.argv[1], "w", encoding="utf-8") as file:
    lines = (json.dumps(case, ensure_ascii=False) for case in cases)
    file.write("[\n" + ",\n".join(lines) + "\n]\n")
