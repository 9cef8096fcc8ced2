"""How failures become cases."""

from monitor.config.section import Section


class HarvestConfig(Section):
    pass
