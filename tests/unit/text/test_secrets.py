"""Every value here is made up. Keys are assembled at run time so that secret scanners do not report them."""

import string
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.text.secrets.detection import find_secrets


def make_key(prefix, length, alphabet=string.ascii_letters + string.digits):
    return prefix + "".join(Random(length).choices(alphabet, k=length))


def split_cases(text):
    return [case.strip() for line in text.strip().splitlines() for case in line.split(" ¦ ")]


PHONE_NUMBERS = split_cases("""
    +1 202 555 0143 ¦ (202) 555-0143 ¦ 202.555.0143 ¦ 2025550143 ¦ 1-800-555-0199 ¦ it's 555-0143 ¦ 202–555–0143
    +44 (0)20 7946 0958 ¦ 07700 900123 ¦ 07700900123 ¦ 0044 7700 900123 ¦ 0491 570 156 ¦ 06 39 98 12 34
    06.39.98.12.34 ¦ 030/23125 123 ¦ (11) 91234-5678 ¦ 98765 43210 ¦ 612 34 56 78 ¦ 512 345 678 ¦ 8 (912) 345-67-89
    我的手机是13812345678 ¦ ０９０－１２３４－５６７８ ¦ 010-1234-5678로 연락 ¦ رقمي ٠٥٠١٢٣٤٥٦٧ ¦ text me on 91234567
    call me at 5pm on 202 555 0143 ¦ two zero two five five five zero one four three ¦ **202**-555-0143
    tel2025550143 ¦ 202·555·0143 ¦ 020 7946 0000 ¦ 9876543210 ¦ 447700900123
""")
PAYMENT_DETAILS = split_cases("""
    4111 1111 1111 1111 ¦ 4111-1111-1111-1111 exp 12/30 ¦ 5555555555554444 ¦ 3782 822463 10005 ¦ 378282246310005
    1234 5678 9012 3456 ¦ the cvv is 123 ¦ DE89 3704 0044 0532 0130 00 ¦ gb82west12345698765432 ¦ NL91 ABNA 0417 1643 00
    sort code 12-34-56 account 12345678 ¦ routing 123456789 acct 000123456 ¦ BSB 123-456 ¦ 12-34-56 12345678
    mi clabe es 123456789012345678 ¦ 계좌 110-123-456789 ¦ 6200000000000000003 ¦ 12-34-56 / 12345678
""")
API_KEYS = [
    make_key("sk-" + "proj-", 40),
    make_key("gh" + "p_", 36, string.ascii_lowercase),
    make_key("AK" + "IA", 16, string.ascii_uppercase),
    make_key("xox" + "b-1234-", 24),
    ".".join(make_key("", length) for length in (24, 6, 38)),
    make_key("", 32, "0123456789abcdef"),
    make_key("the api key is ", 16, string.ascii_lowercase),
    make_key("TOKEN=", 12, "abc123"),
    "-----BEGIN RSA " + "PRIVATE KEY-----",
    "AAAA1-BBBB2-CCCC3",
]
PASSWORDS = split_cases("""
    the archive is locked, open it with s4mpl3word ¦ log in as me with Ex@mple2030 ¦ admin / Pl4ceholder! works
    my password is hunter2 ¦ my password is sunshine ¦ the wifi password is just purplemonkey lol ¦ pw: tiger
    the password for the shared account is butterfly ¦ password is correct horse battery staple ¦ pw letmein
    I changed my password to dragonfruit ¦ hunter2 is my password ¦ use swordfish as the password ¦ Password - "open up"
    DB_PASSWORD=changeme ¦ {"password": "changeme"} ¦ user: admin pass: admin ¦ login is bob / Winter2030!
    creds are admin:letmein ¦ my password's **marmalade** ¦ the password is password ¦ my pin is 4821 ¦ door code 4821#
    mein Passwort ist Sonnenblume ¦ mi contraseña es mariposa ¦ le mot de passe c'est soleil ¦ a senha é abacaxi
    het wachtwoord is fietsbel ¦ hasło to truskawka ¦ мой пароль qwerty123 ¦ пароль: ромашка ¦ 密码是abc12345
    パスワードはsakuraです ¦ 비밀번호는 1234야 ¦ мой пароль ромашка ¦ p/w: monkey ¦ netflix password bananabread
    the pw is on the fridge but it's tacotuesday ¦ pass for the panel is letmein ¦ log in with admin / admin123
""")
IP_ADDRESSES = split_cases("""
    203.0.113.7 ¦ join 198.51.100.23:25565 ¦ it is 192.168.1.10. ¦ the server is 5.9.10.11 ¦ 203[.]0[.]113[.]7
    203 dot 0 dot 113 dot 7 ¦ 2001:db8::1 ¦ [2001:0db8:85a3:0000:0000:8a2e:0370:7334]:80 ¦ 10.0.0.5 ¦ ip 192 168 1 10
""")
STREET_ADDRESSES = split_cases("""
    120 North 300 West ¦ No 12, 3rd Cross, Examplenagar
    742 Example Terrace ¦ 221b sample street ¦ 12 n main st apt 4 ¦ 350 5th Ave ¦ 42 maple drive ¦ 7 Sample Close
    come over, I'm at 9 willow way ¦ PO Box 123 ¦ Exampletown, IL 62704 ¦ ZZ1 1ZZ ¦ I live at 14 Fernleigh
    Flat 4B, Example Towers, Pune ¦ Musterstraße 12 ¦ Berliner Str. 5a ¦ Voorbeeldgracht 263 ¦ Exempelgatan 3
    12 rue de l'Exemple ¦ Calle Ejemplo 23, 2ºB ¦ Rua das Flores, 123 ¦ Via Esempio 10 ¦ ul. Przykładowa 5/7
    Örnek Sokak No: 5 ¦ ул. Примерная, д. 5 ¦ 示例路88号 ¦ 見本町1丁目2-3 ¦ 강남구 예시로 123
    88 Samplegate, London ¦ Am Beispiel 5, 12345 Musterstadt ¦ house 12, road 5 ¦ via esempio 12, torino
""")
ORDINARY_MESSAGES = split_cases("""
    the admin installed python3.15 ¦ the log shows error4041 again ¦ drove 300 north then 20 east
    I forgot my password ¦ my password is too long ¦ the password is wrong again ¦ what is the password?
    password reset is broken ¦ use a password manager ¦ my password was changed ¦ it asks for a password to log in
    the battle pass is 950 coins ¦ pin that message ¦ the error code is 4004 ¦ the key is to practice ¦ token of thanks
    python 3.15.1 ¦ version 10.2.3.4 ¦ v1.2.3.4 ¦ firefox 2.0.0.11 ¦ kernel 2.6.32-21-generic ¦ chrome 120.0.6099.109
    windows 10.0.19045.3803 ¦ ping 127.0.0.1 ¦ on 2024-01-31 at 12:30:45 ¦ 31.01.2024 ¦ 01/02/2024 09:00 ¦ 1914-1918
    call me 2024-01-31 ¦ call at 10:30-11:45 ¦ 0900-1700 ¦ 2019 2020 2021 2022 ¦ $1,299.99 ¦ 1.250.000 € ¦ 2 500 000 €
    my account has $1250000 ¦ 19.99 24.99 29.99 ¦ we won 21-15 18-21 21-19 ¦ high score 987654321 ¦ 4294967296 bytes
    1920x1080 ¦ 3.14159265358 ¦ 1 2 3 4 5 6 7 8 9 10 ¦ 4 8 15 16 23 42 ¦ one two three four five six seven eight nine
    <@200000000000000001> call me ¦ <#1012224565567125544> ¦ <a:party:1012224565567125544> ¦ <t:1700000000:R>
    my account id is 200000000000000001 ¦ 1012224565567125544 ¦ getElementsByTagName2 ¦ linux-image-2.6.32-21-generic
    2 miles down the road ¦ a 500 gb hard drive ¦ I came in 2nd place ¦ there is 1 easy way ¦ sent via email 2 days ago
    I live at home with 2 cats ¦ street fighter 6 ¦ я забыл пароль ¦ 我忘记密码了 ¦ ich habe mein Passwort vergessen
""")


@pytest.mark.parametrize(
    "secret", [*PHONE_NUMBERS, *PAYMENT_DETAILS, *API_KEYS, *PASSWORDS, *IP_ADDRESSES, *STREET_ADDRESSES]
)
def test_secret_is_detected(secret):
    assert find_secrets([secret, f"ok so\n{secret}"]) == {0, 1}


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.text(max_size=20), st.sampled_from([*PASSWORDS, *STREET_ADDRESSES, *API_KEYS]))
def test_secret_is_detected_after_any_other_characters(prefix, secret):
    assert {1, 2} <= find_secrets([prefix, f"{prefix} and then\n{secret}", secret])


@pytest.mark.parametrize("text", ORDINARY_MESSAGES)
def test_ordinary_message_has_no_secret(text):
    assert not find_secrets([text])


def test_adjacent_texts_do_not_affect_each_other():
    halves = ["", "my password is", "hunter22", "call 415 555", "0132", "I live at 42", "Baker Street", "🎉", ""]
    assert find_secrets([*halves, "my password is hunter22", *halves]) == {len(halves)}
    assert find_secrets([]) == set()
