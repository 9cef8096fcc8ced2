"""Who may send and who may read."""

from monitor.config.section import Section


class AccessConfig(Section):
    pass
