"""The built-in code checks."""

from judges.checks.answer import answered, not_cut_off
from judges.checks.leaks import no_prompt_leak
from judges.checks.phrases import must_not_include
from judges.checks.steps import no_step_failed, no_tool_loop

__all__ = ["answered", "must_not_include", "no_prompt_leak", "no_step_failed", "no_tool_loop", "not_cut_off"]
