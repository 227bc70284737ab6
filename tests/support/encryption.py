"""Decrypting the pages of encrypted database files, including free pages and stale WAL frames.

SQL cannot read those, so this implements the ChaCha20 page format of SQLite3 Multiple Ciphers (without checking tags).
"""

import numpy as np

TEST_KEY = bytes(range(32))
PAGE_SIZE = 4096

_RESERVED_SIZE = 32
_PLAIN_HEADER_SIZE = 24
_WAL_HEADER_SIZE, _FRAME_HEADER_SIZE = 32, 24
_CONSTANTS = np.frombuffer(b"expand 32-byte k", "<u4")
_QUARTER_ROUNDS = [(0, 4, 8, 12), (1, 5, 9, 13), (2, 6, 10, 14), (3, 7, 11, 15)]
_QUARTER_ROUNDS += [(0, 5, 10, 15), (1, 6, 11, 12), (2, 7, 8, 13), (3, 4, 9, 14)]


def decrypt_file(path, data, key):
    """Return the concatenated plaintext of all pages in the `data` of a database or WAL file."""
    if path.name.endswith("-shm"):
        return data
    is_wal = path.name.endswith("-wal")
    frame_size = PAGE_SIZE + _FRAME_HEADER_SIZE * is_wal
    body = data[_WAL_HEADER_SIZE * is_wal :]
    frames = np.frombuffer(body, np.uint8, len(body) // frame_size * frame_size).reshape(-1, frame_size)
    page_numbers = frames[:, :4].copy().view(">u4")[:, 0] if is_wal else np.arange(1, len(frames) + 1)
    pages = frames[:, -PAGE_SIZE:]

    nonces = pages[:, -_RESERVED_SIZE : -_RESERVED_SIZE + 16].copy().view("<u4")
    counters = nonces[:, 3] ^ page_numbers.astype(np.uint32)
    keys = np.tile(np.frombuffer(key, "<u4"), (len(pages), 1))
    page_keys = _generate_keystreams(keys, nonces[:, :3], counters, 1)[:, 32:].copy().view("<u4")
    keystreams = _generate_keystreams(page_keys, nonces[:, :3], counters + 1, PAGE_SIZE // 64)
    keystreams[page_numbers == 1] = np.roll(keystreams[page_numbers == 1], _PLAIN_HEADER_SIZE, axis=1)
    return (pages ^ keystreams)[:, :-_RESERVED_SIZE].tobytes()


def _generate_keystreams(keys, nonces, counters, block_count):
    """Return one row of `block_count` ChaCha20 blocks (RFC 8439) for each key, nonce and initial counter."""
    initial = np.empty((16, len(keys), block_count), np.uint32)
    initial[:4] = _CONSTANTS[:, None, None]
    initial[4:12] = keys.T[:, :, None]
    initial[12] = counters[:, None] + np.arange(block_count, dtype=np.uint32)
    initial[13:] = nonces.T[:, :, None]
    state = initial.copy()
    for a, b, c, d in _QUARTER_ROUNDS * 10:
        for target, addend, mixed, shift in ((a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)):
            state[target] += state[addend]
            state[mixed] ^= state[target]
            state[mixed] = state[mixed] << shift | state[mixed] >> 32 - shift
    blocks = np.ascontiguousarray((state + initial).transpose(1, 2, 0), "<u4")
    return blocks.view(np.uint8).reshape(len(keys), block_count * 64)
