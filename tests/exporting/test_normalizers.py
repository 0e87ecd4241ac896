import html

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from tokenizers.normalizers import Sequence

from sarcdemo.data.cleaning import CLEANERS
from sarcdemo.exporting.normalizers import NORMALIZERS

PIECES = """
    @ann @b_1 <user> <URL> a@b.c http://t.co/x WWW.a.b #sarcasm #Ironic #not #nothing #fun # emoticonX emoji_12 | … ’
    " " " ' ' s ll n't do . , ! : ; é ΟΔΟΣ İ 5 ❤️ 🙄 &amp; &amp &amp;lt; &lt;3 &#39; &#x27; &#0146; &quot; &nbsp; &notin;
    &notit; &copy &#128514; &#x1F644; &hellip; &bogus; <s> “ ”
""".split()  # noqa: SIM905
TEXTS = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(["", " ", " ", " ", "\n ", "\x1f"])), max_size=12)


@pytest.mark.parametrize("cleaning", CLEANERS)
def test_the_tokenizer_cleans_as_sarcdemo_does(cleaning):
    normalizer = Sequence(NORMALIZERS[cleaning]())

    @settings(max_examples=200)
    @given(TEXTS.map(lambda pairs: "".join(piece + gap for piece, gap in pairs)))
    @example(" #not  #irony\n")
    @example('say " a " b " and " c " !')
    @example("❤️@ann @bob @cy hi")
    def check(text):
        # A post that cleaning would empty is read as it is, except that the tokenizer still decodes its entities.
        assume(not CLEANERS[cleaning](text) == text != html.unescape(text) or cleaning != "social")
        assert normalizer.normalize_str(text) == CLEANERS[cleaning](text)

    check()
