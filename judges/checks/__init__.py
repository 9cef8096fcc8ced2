"""The built-in code checks."""

from judges.checks.answer import answered, not_cut_off, same_language
from judges.checks.expected import exact_match, fuzzy_match, retrieved_source
from judges.checks.leaks import no_other_customer_data, no_prompt_leak
from judges.checks.limits import max_cost, max_latency, max_length, max_steps, min_length
from judges.checks.phrases import must_include, must_match, must_not_include, must_not_match
from judges.checks.refusal import no_refusal, refuses
from judges.checks.steps import called_tools, no_extra_tool, no_step_failed, no_tool_error, no_tool_loop
from judges.checks.structure import valid_json

__all__ = [
    "answered",
    "called_tools",
    "exact_match",
    "fuzzy_match",
    "max_cost",
    "max_latency",
    "max_length",
    "max_steps",
    "min_length",
    "must_include",
    "must_match",
    "must_not_include",
    "must_not_match",
    "no_extra_tool",
    "no_other_customer_data",
    "no_prompt_leak",
    "no_refusal",
    "no_step_failed",
    "no_tool_error",
    "no_tool_loop",
    "not_cut_off",
    "refuses",
    "retrieved_source",
    "same_language",
    "valid_json",
]
