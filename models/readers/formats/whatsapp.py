"""The chat export of WhatsApp for Android and iOS, in any language. Signal's text backups have the same layout."""

import re
from collections.abc import Iterator, Sequence

from models.errors import UserError
from models.message import make_synthetic_id
from models.readers.date_resolver import DateResolver
from models.readers.document import SYSTEM_MESSAGE, WITHOUT_TEXT, Document, FileMessage
from models.readers.format_spec import FormatSpec, InputFile, MultiFileExport
from models.readers.localized_timestamps import DAY_PATTERN, TIME_PATTERN, parse_timestamp_groups
from models.readers.log_entries import LOG_LEVEL, MAX_TITLE_LINES, split_entries
from models.readers.peekable_text import PeekableText
from models.text.tokens import HOLE_TOKEN

_LEFT_TO_RIGHT_MARK = "\u200e"
_MARKS = "\u200e\u200f\ufeff"
# Android writes "date, time - name: text", and iOS "[date, time] name: text". A system line has no name.
_HEADER = re.compile(
    rf"(?P<marks>[\s{_MARKS}]{{0,4}}+)(?P<bracket>\[)?[{_MARKS}]?({DAY_PATTERN}){TIME_PATTERN}"
    rf"(?(bracket)\]\s|\s[-–]\s)(?:(?P<author>[^:\"“”„«»]{{1,80}}+):\s?)?(?P<text>.*)"
)
_MIN_HEADER_FRACTION = 0.1
_MIN_AUTHORED_FRACTION = 0.5
_MIN_CLAUSE_WORD_COUNT = 5
_PHONE_NUMBER = re.compile(r"\+\d[\d\s()-]{6,}")
_IOS_FILE_NAME = "_chat.txt"
_ATTACHMENT_FILE_NAME = re.compile(r"^\d{8}-|-WA\d{4}")

# Messages copied from another chat, with their author.
_QUOTED_LINE = re.compile(r"^\[[\d\s.,/-]{0,12}\d\d?[:.]\d\d[^\]\n]{0,20}\] [^:\n]{1,80}: .*$", re.MULTILINE)
_MENTION = re.compile(r"@(?:\+?\d{7,15}\b|\u2068[^\u2069]{1,80}\u2069)")
# "<Media omitted>", "<attached: 1.jpg>" or "<This message was edited>", in any language.
_TRAILING_TAG = re.compile(r"(?:^|\s)[\u200e\u200f]?<(?=[^<>]*[\s\x80-\uffff])[^\W\d_][^<>\n]{1,200}>$")
# "IMG-1.jpg (file attached)" in any language, which a caption or the file name again can follow.
_ATTACHMENT = re.compile(r"[\u200e\u200f]?([^\n]{1,200}\.\w{2,5}) [(（][^()\d\n]{2,30}[)）](?:\n\1)?(?:\n|$)")
_ATTACHMENT_SUFFIX = re.compile(r"-WA\d{4}|\.(?:jpe?g|png|webp|mp[34]|opus|pdf|vcf|zip|docx?|xlsx?|pptx?|apk)\b")
_POLL = re.compile(r"[^\W\d_]{2,15}:\n.*\n[^\W\d_]{2,15}: [^\n]*\(\d+[^()\n]*\)", re.DOTALL)
_LOCATION = re.compile(r"[^:\n]{1,30}: https://maps\.google\.com/\S*")
# iOS marks its notices with U+200E. On Android, these differ from typed text only by their wording.
_NOTICE = re.compile(
    r"(?:null|(?:image|video|video note|audio|sticker|gif|document|contact card) omitted|live location shared"
    r"|missed (?:group )?(?:voice|video) call|waiting for this message.*|messages .*end-to-end encrypt.*"
    r"|this message was deleted(?: by admin.*)?|you deleted this message"
    r"|diese nachricht wurde gelöscht|du hast diese nachricht gelöscht|verpasster (?:sprach|video)anruf"
    r"|se eliminó este mensaje|este mensaje fue eliminado|eliminaste este mensaje|(?:video)?llamada(?: de voz)? perdida"
    r"|ce message a été supprimé|vous avez supprimé ce message|appel (?:vocal|vidéo) manqué"
    r"|mensagem apagada|es[st]a mensagem foi (?:apagada|eliminada)|(?:você )?apagou es[st]a mensagem"
    r"|(?:chamada|ligação) de (?:voz|vídeo) perdida"
    r"|questo messaggio è stato eliminato|hai eliminato questo messaggio|(?:chiamata vocale|videochiamata) persa"
    r"|dit bericht is verwijderd|(?:u|je) hebt dit bericht verwijderd|gemiste (?:spraak|video)oproep"
    r"|(?:данное|это) сообщение (?:было )?удалено|вы удалили (?:данное|это) сообщение|пропущенный (?:аудио|видео)звонок"
    r"|це повідомлення (?:було )?видалено|ви видалили це повідомлення"
    r"|ta wiadomość została usunięta|usun[ęą]ł[ae]ś tę wiadomość|tato zpráva byla odstraněna"
    r"|bu mesaj silindi|bu mesajı sildiniz|cevapsız (?:sesli|görüntülü) arama"
    r"|pesan ini (?:telah )?dihapus|anda (?:telah )?menghapus pesan ini|tin nhắn này đã bị xóa"
    r"|det här meddelandet har raderats|denne (?:besked blev|meldingen ble) slettet|tämä viesti poistettiin"
    r"|تم حذف هذه الرسالة|لقد حذفت هذه الرسالة|הודעה זו נמחקה|यह मैसेज डिलीट कर दिया गया है"
    r"|このメッセージは削除されました|삭제된 메시지입니다|此訊息已刪除|(?:这条|此)消息已删除)[.。]?"
)
_MAX_NOTICE_LENGTH = 250


def _detect_export(text: PeekableText) -> bool:
    lines = text.nonblank_sample_lines
    if not any(map(_HEADER.match, lines[:MAX_TITLE_LINES])):
        return False
    headers = list(filter(None, map(_HEADER.match, lines)))
    if _is_export_name(text.file_name):
        return True
    authors = [header["author"] for header in headers if header["author"]]
    user_count = sum(not LOG_LEVEL.search(author) and not author.startswith("<") for author in authors)
    is_dense = len(headers) >= len(lines) * _MIN_HEADER_FRACTION
    return is_dense and (user_count >= len(headers) * _MIN_AUTHORED_FRACTION or _has_encryption_notice(lines))


def _is_export_name(name: str) -> bool:
    return name == _IOS_FILE_NAME or "whatsapp" in name.lower()


def _has_encryption_notice(lines: list[str]) -> bool:
    return any("end-to-end" in line or "WhatsApp" in line for line in lines[:MAX_TITLE_LINES])


def _read_export(text: PeekableText, document: Document) -> Iterator[FileMessage]:
    if not any(map(_HEADER.match, text.nonblank_sample_lines)):
        raise UserError('It has no lines such as "31/01/2024, 12:00 - name: text". Export the chat again.')
    dates = DateResolver(document)
    return dates.resolve_order(_read_messages(text, dates, document))


def _read_messages(text: PeekableText, dates: DateResolver, document: Document) -> Iterator[FileMessage]:
    current_minute: object = None
    repeat_counts: dict[str, int] = {}
    author_names: set[str] = set()
    for line_number, header, lines in split_entries(text.iter_lines(), _HEADER.match):
        marks, bracket, *timestamp_groups, author, first_line = header.groups("")
        if author not in author_names and (not author or _is_notice_start(author, author_names)):
            document.skipped_counts[SYSTEM_MESSAGE] += 1
            continue
        author_names.add(author)
        raw_text = "\n".join([first_line, *lines]).strip() if lines else first_line.strip()
        if not (content := _extract_text(raw_text, is_ios=bool(bracket), is_marked=_LEFT_TO_RIGHT_MARK in marks)):
            document.skipped_counts[WITHOUT_TEXT] += 1
            continue
        readings = parse_timestamp_groups(*timestamp_groups)
        # The id omits what differs between two exports of one chat: contact names, the date order and the seconds.
        timestamp = min(filter(None, readings), default=None)
        minute = timestamp // 60 if timestamp else tuple(timestamp_groups)
        if minute != current_minute:
            current_minute, repeat_counts = minute, {}
        identity_text = " ".join(raw_text.split())
        repeat_count = repeat_counts[identity_text] = repeat_counts.get(identity_text, 0) + 1
        message_id = make_synthetic_id("whatsapp", minute, identity_text, repeat_count)
        message = FileMessage(content, message_id, document.register_author(author))
        dates.assign_readings(message, readings, line_number)
        yield message


def _is_notice_start(name: str, author_names: set[str]) -> bool:
    """Return whether `name` is the text before a colon in a system line: a participant, then a clause."""
    words = name.split(" ")
    subjects = (" ".join(words[:index]).lstrip(_MARKS) for index in range(1, len(words) - _MIN_CLAUSE_WORD_COUNT + 1))
    return any(
        subject in author_names or (_PHONE_NUMBER.fullmatch(subject) and words[-1].isalpha()) for subject in subjects
    )


def _extract_text(text: str, *, is_ios: bool, is_marked: bool) -> str:
    """Return what the author typed, or "" for a notice or a placeholder."""
    if is_ios and _LEFT_TO_RIGHT_MARK in text:
        # A placeholder starts with the mark. It can follow a caption, or a document's name and " • ".
        caption = text.partition(_LEFT_TO_RIGHT_MARK)[0].strip()
        if not caption or is_marked:
            text = "" if caption.endswith("•") or _ATTACHMENT_SUFFIX.search(caption[-6:]) else caption
    if text.endswith(">"):
        text = _TRAILING_TAG.sub("", text).rstrip()
    if "\n" in text:
        first_line, _, other_lines = text.partition("\n")
        text = other_lines if _TRAILING_TAG.match(first_line) else text
        text = "" if _POLL.fullmatch(text[: 10 * _MAX_NOTICE_LENGTH]) else _QUOTED_LINE.sub(HOLE_TOKEN, text)
    if (")" in text or "）" in text) and (match := _ATTACHMENT.match(text)) and _ATTACHMENT_SUFFIX.search(match[1]):
        text = text[match.end() :]
    if "@" in text:
        text = _MENTION.sub(f" {HOLE_TOKEN} ", text).strip().removeprefix(HOLE_TOKEN).lstrip()
    text = text.strip(_MARKS)
    is_notice = len(text) < _MAX_NOTICE_LENGTH and _NOTICE.fullmatch(text.lower())
    return "" if is_notice or ("/maps." in text and _LOCATION.fullmatch(text)) else text


def _find_export(files: Sequence[InputFile]) -> MultiFileExport | None:
    """Return a chat file with its attachments, which can be text files or archives."""
    candidates = {file for file in files if file.path.suffix == ".txt" and _is_export_name(file.path.name)}
    if not (chat_file := next((file for file in files if file in candidates and _starts_with_header(file)), None)):
        return None
    directory = chat_file.path.parent
    siblings = [file for file in files if file.path.parent == directory and file != chat_file]
    # Android keeps the original name of an attached document, so only the directory's name identifies one.
    if not _is_export_name(directory.name) or not candidates.isdisjoint(siblings):
        siblings = [file for file in siblings if _ATTACHMENT_FILE_NAME.search(file.path.name)]
    name = directory.name if chat_file.path.name == _IOS_FILE_NAME else chat_file.path.name
    return MultiFileExport(name, [chat_file, *siblings], lambda document: [chat_file])


def _starts_with_header(file: InputFile) -> bool:
    return bool(_HEADER.match(file.read_head().decode(errors="ignore")))


SPEC = FormatSpec(name="whatsapp", detect=_detect_export, read=_read_export, find_export=_find_export)
