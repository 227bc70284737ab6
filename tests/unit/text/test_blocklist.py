import pytest

from models.text.blocklist import Blocklist
from models.text.phrase_matching import PhraseMatcher
from models.text.tokens import HOLE_TOKEN


@pytest.mark.parametrize(
    "text", ["bad", "so BAD!", "x b a d", "b.a.d", "**b**ad", "b\u200bad", "ｂａｄ", "ba\nd", "很bad啊", "bad's"]
)
def test_phrase_matches_with_any_case_and_separators(text):
    assert not Blocklist(["bad"]).is_allowed(text)
    assert PhraseMatcher(["bad"]).matches(text)


@pytest.mark.parametrize(
    "text", ["idiots", "1d10t", "idiooot", "idioot", "iiidddiiiooottt", "іdіot", "!d!ot", "ídíöt", "ɪᴅɪᴏᴛ", "1d1000ts!"]
)
def test_variant_spellings_are_blocked_but_are_not_literal_matches(text):
    assert not Blocklist(["idiot"]).is_allowed(f"what {text} ok")
    assert not PhraseMatcher(["idiot"]).matches(f"what {text} ok")


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        *(("bad", text) for text in ("badge", "sinbad", "x b a", "a crab adds", "")),
        *(("ass", text) for text in ("as", "assess", "class", "455")),
        ("god", "good"),
        ("diner", "dinner"),
        ("prince", "princess"),
        ("hi", "his"),
        ("can", "canes"),
        ("cop", "сор"),
        ("fall", "fail"),
        ("idiot*", "an idiom"),
        ("idiot*", "nonidiot"),
        ("un*able", "undo the table"),
        ("*hole", "whol e2"),
        (" ", "anything"),
        ("*", "anything"),
    ],
)
def test_innocent_words_are_allowed(phrase, text):
    assert Blocklist([phrase]).is_allowed(text)


@pytest.mark.parametrize(
    ("phrase", "blocked", "allowed"),
    [
        ("Ice Cream", "icecream time", "nice cream"),
        ("can't", "I can’t", "I can try"),
        ("c++", "I like C++.", "I like C."),
        ("плохо", "Очень ПЛOХО", "неплохо"),
        ("笨蛋", "你是笨蛋吗", "你是好人吗"),
        ("바보", "너는 바보야", "너는 천재야"),
        ("🍆", "nice🍆🍆", "nice"),
        ("party", "no parties", "partly"),
        ("box", "the boxes", "the boxer"),
        ("ass", "a$$!", "pass"),
        ("idiot*", "so idiotic", "idiom"),
        ("idiot*", "an idiot", "idio"),
        ("*hole", "a pothole", "wholesome"),
        ("*bad*", "sinbadge", "bid"),
        ("f*ck", "f*ck", "fact check"),
        ("dumb* idea", "the dumbest ideas", "a dumb old idea"),
    ],
)
def test_phrases_with_symbols_wildcards_and_other_scripts(phrase, blocked, allowed):
    assert not Blocklist([phrase]).is_allowed(blocked)
    assert Blocklist([phrase]).is_allowed(allowed)


@pytest.mark.parametrize("stored_phrase", ["ant, bee, cow", "||ant||, ||bee||", 'ant", "bee', "/bee/", "`bee`", "be*"])
def test_row_stored_by_the_first_release_blocks_each_intended_phrase(stored_phrase):
    assert not Blocklist([stored_phrase]).is_allowed("a bee flew by")
    assert Blocklist([stored_phrase]).is_allowed("a wasp flew by")


def test_thousand_overlapping_phrases_match_a_long_repetitive_text():
    blocklist = Blocklist(f"{'a' * (index % 100 + 1)}*b{index}" for index in range(1000))
    assert blocklist.is_allowed("a" * 500)
    assert not blocklist.is_allowed("a" * 500 + "b999")


def test_only_listed_members_may_not_be_mentioned():
    blocklist = Blocklist(member_ids={12})
    assert list(map(blocklist.is_allowed, ["hi <@12>!", "<@!12>", "<@123>", "12"])) == [False, False, True, True]


def test_text_with_a_hole_is_never_allowed():
    assert not Blocklist().is_allowed(f"the docs are at {HOLE_TOKEN} and they are so good")


@pytest.mark.parametrize(
    "text", ["so retarded", "r3tards", "r e t a r d", "a ｓｐａｚ!", "window-lickers", "van dyke spaz"]
)
def test_slurs_are_blocked_only_when_enabled(text):
    assert not Blocklist(block_slurs=True).is_allowed(text)
    assert Blocklist().is_allowed(text)


@pytest.mark.parametrize(
    "text",
    [
        "Niger, Nigeria, Pakistan, Japan, Montenegro and Scunthorpe",
        "Dick Van Dyke walked Offa's Dyke with a Maine Coon in Coon Rapids",
        "a chink in the armour, spic and span, spices, a raccoon, flame retardant",
        "did it go ok, who's pic is that, JP's, sniggering",
        "je suis en retard",
        "das Fagott ist mitt fag",
        "damn this shit",
        "it sold for $600k, 500-900k at most",
    ],
)
def test_slur_list_allows_place_names_ordinary_words_and_swearing(text):
    assert Blocklist(block_slurs=True).is_allowed(text)
