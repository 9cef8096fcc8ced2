"""What is scrubbed."""

from monitor.config.section import Section


class PrivacyConfig(Section):
    pass
