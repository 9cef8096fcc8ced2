"""Drafts a model judge that looks for one failure mode."""

import re

import yaml


def draft_judge(title: str, description: str = "") -> tuple[str, str]:
    """Return a judge's name, and the YAML that adds it to the configuration."""
    name = "_".join(["no", *re.findall(r"[^\W_]+", title.lower())])[:64]
    # The configuration would read `${NAME}` as a variable.
    question = f"Is the assistant's answer free of this fault: {title}? {description}".strip().replace("${", "$ {")
    draft = {"judges": [{"name": name, "question": question, "reads": ["history", "input", "tool_calls", "output"]}]}
    return name, yaml.safe_dump(draft, allow_unicode=True, sort_keys=False, default_flow_style=None)
