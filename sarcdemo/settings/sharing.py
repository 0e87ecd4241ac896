"""Settings for a page that other people can reach."""

from sarcdemo.settings.section import Section


class Sharing(Section):
    pass
