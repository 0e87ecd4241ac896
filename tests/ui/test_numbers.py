import pytest

from sarcdemo.errors import InputError
from sarcdemo.ui.widgets import numbers


def test_an_empty_field_is_no_number_and_zero_is_zero():
    assert [numbers.whole(typed, "calls", least=0) for typed in (None, " ", "0", " 12 ")] == [None, None, 0, 12]
    assert [numbers.dollars(typed) for typed in ("", "0", "$2.50")] == [None, 0, 2.5]


@pytest.mark.parametrize("typed", ["-1", "1,5", "nan", "inf", "ten"])
def test_a_cap_that_is_unclear_is_refused(typed):
    with pytest.raises(InputError, match="whole number"):
        numbers.whole(typed, "calls")
    with pytest.raises(InputError, match="amount"):
        numbers.dollars(typed)
