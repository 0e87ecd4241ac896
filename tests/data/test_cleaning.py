import html

import pytest

from sarcdemo.data.cleaning import CLEANERS


def test_a_character_reference_of_thousands_of_digits_is_cleaned():
    assert CLEANERS["social"](f"Fun &#{'9' * 4400}; &#{'0' * 4400}65;") == "Fun \ufffd A"


@pytest.mark.parametrize("number", ["0", "000", "65", "0065", "1114109", "1114112", "100000000065", "x41"])
def test_shorter_references_mean_what_they_do_in_html(number):
    assert CLEANERS["social"](f"a&#{number};b") == html.unescape(f"a&#{number};b")
