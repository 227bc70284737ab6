"""What the metadata of messages says about a conversation: which message answers which, and the common phrases."""

import numpy as np
from numpy.typing import NDArray

from models.generation.message_table import MessageTable
from models.generation.word_statistics import FloatArray

MAX_PHRASE_WORDS = 3
MIN_PHRASE_AUTHORS = 3
NO_PROMPT = -1

_MAX_REPLY_DELAY_SECONDS = 180
_MAX_ABSENCE_MESSAGES, _MAX_ABSENCE_SECONDS = 100, 3600
# How sure it is that a message answers its prompt.
_ADJACENCY_CONFIDENCE, _TURN_CONFIDENCE, _REFERENCE_CONFIDENCE = 0.4, 0.25, 1.0


def find_prompts(table: MessageTable) -> tuple[NDArray[np.int32], FloatArray]:
    """Return for each message the index of the message that it answers, or `NO_PROMPT`, and a confidence from 0 to 1.

    A reply reference names the prompt. Without one, the prompt is the previous message, if another member wrote it
    shortly before. In a file without authors, each line answers the previous one.
    """
    metadata, count = table.metadata, len(table.metadata)
    author_ids, reply_to_ids = metadata["author_id"], metadata["reply_to_id"]
    is_adjacent = np.zeros(count, bool)
    is_adjacent[1:] = np.diff(author_ids) != 0
    is_adjacent[1:] |= author_ids[1:] == 0
    is_adjacent[1:] &= np.diff(table.segment_indices) == 0
    is_adjacent[1:] &= np.diff(metadata["thread_id"]) == 0
    is_adjacent[1:] &= np.diff(metadata["timestamp"]) <= _MAX_REPLY_DELAY_SECONDS
    is_adjacent &= reply_to_ids == 0
    # Two members who alternate are talking to each other, even in a busy channel.
    turn_counts = (np.roll(author_ids, 2) == author_ids).astype(int) + (
        np.roll(author_ids, 1) == np.roll(author_ids, -1)
    )
    prompt_indices = np.where(is_adjacent, np.arange(count) - 1, NO_PROMPT).astype(np.int32)
    confidences = (is_adjacent * (_ADJACENCY_CONFIDENCE + _TURN_CONFIDENCE * turn_counts)).astype(np.float32)

    replies = np.flatnonzero(reply_to_ids)
    message_ids, target_ids = metadata["message_id"], reply_to_ids[replies]
    id_order = message_ids.argsort()
    ranks = message_ids.searchsorted(target_ids, sorter=id_order)
    targets = id_order.take(ranks, mode="clip")
    is_found = (message_ids[targets] == target_ids) & (targets != replies)
    prompt_indices[replies[is_found]] = targets[is_found]
    confidences[replies[is_found]] = _REFERENCE_CONFIDENCE
    return prompt_indices, confidences


def find_openers(table: MessageTable) -> NDArray[np.bool_]:
    """Tell for each message whether its author had not been taking part in the conversation."""
    author_ids = table.metadata["author_id"]
    order = author_ids.argsort(stable=True)
    is_opener = np.ones(len(order), bool)
    is_opener[order[1:]] = (
        (np.diff(author_ids[order]) != 0)
        | (np.diff(order) > _MAX_ABSENCE_MESSAGES)
        | (np.diff(table.metadata["timestamp"][order]) > _MAX_ABSENCE_SECONDS)
    )
    return is_opener


def find_common_phrases(table: MessageTable) -> NDArray[np.bool_]:
    """Tell for each message whether it is a short text that `MIN_PHRASE_AUTHORS` different members posted."""
    author_ids = table.metadata["author_id"]
    short = np.flatnonzero((table.lengths <= MAX_PHRASE_WORDS) & (table.omitted_counts == 0) & (author_ids != 0))
    sort_keys = author_ids[short], table.text_hashes[short]
    order = np.lexsort(sort_keys)
    short = short[order]
    _, text_indices = np.unique(table.text_hashes[short], return_inverse=True)
    is_new_author = (np.diff(text_indices, prepend=-1) != 0) | (np.diff(author_ids[short], prepend=0) != 0)
    is_common = np.zeros(len(author_ids), bool)
    is_common[short] = (np.bincount(text_indices, is_new_author) >= MIN_PHRASE_AUTHORS)[text_indices]
    return is_common
