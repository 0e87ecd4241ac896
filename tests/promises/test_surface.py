"""A program written against a release keeps working. Lines are added to surface.txt, and never changed or removed."""

from pathlib import Path

from tests.promises.surface import surface

PROMISED = set(Path(__file__).with_name("surface.txt").read_text().splitlines())


def test_nothing_public_is_gone_or_changed():
    assert not sorted(PROMISED - surface())


def test_nothing_becomes_public_by_accident():
    assert not sorted(surface() - PROMISED)
