import pytest

from tests.support.voices import make_voice
from tests.unit.generation.examples import (
    find_copies,
    generate_texts,
    read_sample,
    split_words,
)

LANGUAGES = {
    "Russian": ["я сегодня иду в большой парк гулять", "мы вчера были в новом кафе вечером", "она живёт в этом доме"],
    "Hindi": ["मैं आज बाज़ार में सब्ज़ी खरीद रहा हूँ", "वह कल घर में किताब पढ़ रही थी", "बच्चे स्कूल में खेल रहे हैं"],
    "French": ["cet été nous allons à la plage ensemble", "il a été très tôt à la gare du nord"],
    "Japanese": ["私は今日公園で猫を見ました。", "彼は昨日学校で本を読みました。", "母は毎朝台所でお茶を飲みます。"],
    "Chinese": ["我今天在公园看见了一只猫。", "他昨天在学校读了一本书。", "妈妈每天在厨房喝茶。"],
    "Thai": ["วันนี้ฉันไปกินข้าวที่ตลาดกับแม่", "เมื่อวานเขาไปอ่านหนังสือที่โรงเรียนกับเพื่อน"],
}
STANZAS = [
    "The lamp is low upon the sill,\nThe kettle hums a quiet tune,\n"
    "And all the house is warm and still\nBeneath a thin moon.",
    "The rain is soft upon the lane,\nA fox has crossed the empty yard,\n"
    "And all the night I hear a train\nGo by the hard hill.",
]
FUNCTIONS = [
    "def total(items):\n    result = 0\n    for item in items:\n        result += item.price\n    return result",
    "def names(people):\n    result = []\n    for item in people:\n        result.append(item.name)\n    return result",
    "def show(lines):\n    for line in lines:\n        if line:\n            print(line)",
]


@pytest.mark.parametrize("language", LANGUAGES)
def test_other_scripts_give_new_sentences_spaced_as_their_source(language):
    texts = LANGUAGES[language]
    sentences = generate_texts(make_voice(texts), 2)
    assert not find_copies(sentences, texts)
    assert {word for sentence in sentences for word in split_words(sentence)} <= {
        w for text in texts for w in split_words(text)
    }
    assert all((" " in sentence) == (" " in texts[0]) for sentence in sentences)


def test_word_within_an_unspaced_run_is_a_topic():
    (sentence,) = generate_texts(make_voice(LANGUAGES["Japanese"]), 1, topic="学校")
    assert "学校" in sentence


def test_verse_keeps_its_line_breaks():
    poems = generate_texts(make_voice(STANZAS, kind="verse"), 4)
    assert all(poem.count("\n") >= 2 and poem.startswith("The") and poem.endswith(".") for poem in poems)
    assert not find_copies(poems, STANZAS)


def test_prose_gives_whole_sentences():
    texts = [text for text in read_sample() if text[0].isupper() and text.endswith(".")]
    assert all(text[0].isupper() and text.endswith(".") for text in generate_texts(make_voice(texts, kind="prose"), 15))


def test_titles_may_be_three_words_long():
    titles = ["Lords of Winter", "Queen of Salt", "Fear of Gardens"]
    outputs = generate_texts(make_voice(titles, kind="lines"), 4)
    assert [len(title.split()) for title in outputs] == [3] * 4
    assert not set(outputs) & set(titles)


def test_code_is_indented():
    for code in generate_texts(make_voice(FUNCTIONS, kind="code"), 3):
        first, *body = code.split("\n")
        assert first.startswith("def ")
        assert all(line.startswith("    ") for line in body)
        assert compile(code, "generated", "exec")
