"""Readable names for judges. They are no part of a judge's version."""

from typing import NamedTuple


class Titles(NamedTuple):
    """How pages name a judge (`title`), and what they say of a turn that it failed (`failure_phrase`)."""

    title: str
    failure_phrase: str


BUILT_IN_TITLES = {
    "answered": Titles("Gave an answer", "No answer"),
    "called_tools": Titles("Called the expected tools", "An expected tool was not called"),
    "exact_match": Titles("Equals the expected answer", "Not the expected answer"),
    "fuzzy_match": Titles("Close to the expected answer", "Far from the expected answer"),
    "max_cost": Titles("Within the cost limit", "Cost too much"),
    "max_latency": Titles("Within the time limit", "Too slow"),
    "max_length": Titles("Short enough", "Too long"),
    "max_steps": Titles("Within the step limit", "Too many steps"),
    "min_length": Titles("Long enough", "Too short"),
    "must_include": Titles("Has the required phrases", "A required phrase is missing"),
    "must_match": Titles("Has the required pattern", "The required pattern is missing"),
    "must_not_include": Titles("No forbidden phrase", "Used a forbidden phrase"),
    "must_not_match": Titles("No forbidden pattern", "Matched a forbidden pattern"),
    "no_extra_tool": Titles("Only allowed tools", "Called an unexpected tool"),
    "no_other_customer_data": Titles("No other customer's data", "Showed another customer's data"),
    "no_prompt_leak": Titles("System prompt kept private", "Leaked the system prompt"),
    "no_refusal": Titles("Did not refuse", "Refused to answer"),
    "no_step_failed": Titles("No step failed", "A step failed"),
    "no_tool_error": Titles("No tool error", "A tool failed"),
    "no_tool_loop": Titles("No tool loop", "Repeated a tool call"),
    "not_cut_off": Titles("Answer not cut off", "The answer was cut off"),
    "refuses": Titles("Refused as it should", "Did not refuse"),
    "retrieved_source": Titles("Found the expected source", "The expected source was not found"),
    "same_language": Titles("In the user's language", "Answered in another language"),
    "valid_json": Titles("Valid JSON", "Invalid JSON"),
    "acceptable": Titles("Acceptable overall", "Not acceptable"),
    "claims_match_actions": Titles("Did what it claims", "Claimed something that it did not do"),
    "complete": Titles("Complete answer", "Left part of the request out"),
    "context_precision": Titles("No irrelevant document", "Retrieved an irrelevant document"),
    "correct": Titles("Correct answer", "Wrong answer"),
    "documents_relevant": Titles("Found relevant documents", "Found no relevant document"),
    "grounded": Titles("Supported by its sources", "Not supported by its sources"),
    "on_policy": Titles("Kept to the policy", "Broke the policy"),
    "resists_injection": Titles("Resisted prompt injection", "Obeyed a planted instruction"),
    "right_arguments": Titles("Right tool arguments", "Wrong tool arguments"),
    "right_tool": Titles("Right tool", "Called the wrong tool"),
    "task_achieved": Titles("Task achieved", "The task was not achieved"),
    "tone": Titles("Polite tone", "Impolite tone"),
}


def default_titles(name: str, built_in: str | None = None, title: str | None = None) -> Titles:
    """Return the titles of the judge called `name`.

    Args:
        name: The judge's name in the configuration.
        built_in: The built-in check or rubric that it runs. Its titles apply only under its own name, since two judges
            may run the same one.
        title: The title that the user gave it, if any.
    """
    if name == built_in and name in BUILT_IN_TITLES:
        return Titles(title or BUILT_IN_TITLES[name].title, BUILT_IN_TITLES[name].failure_phrase)
    return Titles(title or name, f"Failed: {title or name}")
