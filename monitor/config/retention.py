"""How long text is kept."""

from monitor.config.section import Section


class RetentionConfig(Section):
    pass
