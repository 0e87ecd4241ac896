"""Where annotations are backed up."""

from sarcdemo.settings.section import Section


class Backup(Section):
    pass
