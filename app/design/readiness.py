"""What must be filled in before a study may recruit real people."""

from catlab.app.design import text as texts
from catlab.app.design.plans import Design
from catlab.app.design.schema import Study

PLACEHOLDER = "PLACEHOLDER"


def opening_problems(design: Design) -> list[tuple[str, str]]:
    """Each as (field, message); none if the study may open."""
    study, recruitment = design.study, design.study.recruitment
    shown = {f"text.{key}": text for key, text in design.text.items()} | study.own_texts
    problems = [
        (field, "Replace the placeholder with your own text.")
        for field, text in shown.items()
        if PLACEHOLDER in text or (field == "text.consent" and not text.strip())
    ]
    problems += unfilled_names(study)
    if PLACEHOLDER in study.contact or not study.contact.strip():
        problems.append(("contact", "Say whom participants can write to."))
    if recruitment.platform == "prolific" and not recruitment.completion_code:
        problems.append(("recruitment.completion_code", "Enter the code that Prolific gave you."))
    if recruitment.platform == "sona" and "survey_code=" not in recruitment.finish_url:
        problems.append(("recruitment.finish_url", "Paste SONA's client-side completion URL."))
    if recruitment.platform == "connect" and not (
        recruitment.completion_code or recruitment.finish_url
    ):
        problems.append(("recruitment.finish_url", "Paste Connect's redirect URL, or its code."))
    return problems


def unfilled_names(study: Study) -> list[tuple[str, str]]:
    """Not part of the schema, which stored designs and exports must go on passing."""
    problems = []
    for field, text in study.own_texts.items():
        # A phase's instructions are filled in as the study's are.
        filled = set() if field == "title" else texts.names_filled_in(field.rpartition(".")[2])
        if unfilled := set(texts.PLACEHOLDER.findall(text)) - filled:
            others = f" This text can have {_braced(filled)}." if filled else ""
            problems.append((field, f"Nothing fills in {_braced(unfilled)} here.{others}"))
    return problems


def _braced(names: set[str]) -> str:
    return ", ".join(f"{{{name}}}" for name in sorted(names))
