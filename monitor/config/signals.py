"""What counts as a sign of trouble."""

from monitor.config.section import Section


class SignalsConfig(Section):
    handoff_tools: tuple[str, ...] = ()
    """Tools and spans that pass the conversation to a person, besides names such as `transfer_to_human`."""
