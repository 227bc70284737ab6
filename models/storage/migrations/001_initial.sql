BEGIN IMMEDIATE;

-- Throughout, 0 stands for "none" or "any". Times are Unix seconds; a stamp is a Discord id, used as a moment.

CREATE TABLE meta (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;

-- What is learned ------------------------------------------------------------------------------------------------

-- A channel or a style. Guild 0 is a style heard everywhere, or a channel that the bot has not seen yet.
CREATE TABLE sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    guild INTEGER NOT NULL,
    channel INTEGER UNIQUE,
    style TEXT,
    kind TEXT NOT NULL,
    UNIQUE (guild, style)
);

-- Only a source's newest volume takes new messages. Numbers are never reused, so `numbered` and `words` only grow.
CREATE TABLE volumes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source INTEGER NOT NULL,
    messages INTEGER NOT NULL DEFAULT 0,
    numbered INTEGER NOT NULL DEFAULT 0,
    words INTEGER NOT NULL DEFAULT 0,
    tokens INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX volumes_by_source ON volumes (source);

-- The key is the volume times 65,536 plus the message's number. A message without a Discord id has a negative one.
CREATE TABLE messages (
    key INTEGER PRIMARY KEY,
    source INTEGER NOT NULL,
    file INTEGER NOT NULL,
    id INTEGER NOT NULL,
    author INTEGER NOT NULL,
    thread INTEGER NOT NULL,
    time INTEGER NOT NULL,
    tokens BLOB NOT NULL
);
CREATE INDEX messages_by_id ON messages (source, id);
CREATE INDEX messages_by_author ON messages (author);
CREATE INDEX messages_without_ids ON messages (author, time) WHERE id < 0 AND author != 0;
CREATE INDEX messages_by_thread ON messages (thread, id) WHERE thread != 0;

-- The transition counts: a volume's sorted rows (see models/counts.py), cut into blocks of at most a page.
CREATE TABLE blocks (id INTEGER PRIMARY KEY, volume INTEGER NOT NULL, first BLOB NOT NULL, rows BLOB NOT NULL);
CREATE INDEX blocks_in_order ON blocks (volume, first);

-- The only place that holds members' text. SQLite leaves stray copies of rows that it moves, so rows are only ever
-- appended or blanked in place, and no index holds the token.
CREATE TABLE words (
    id INTEGER PRIMARY KEY,
    volume INTEGER NOT NULL,
    number INTEGER NOT NULL,
    hash INTEGER NOT NULL,
    token BLOB NOT NULL
);
CREATE INDEX words_by_number ON words (volume, number);
CREATE INDEX words_by_hash ON words (volume, hash);

CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source INTEGER NOT NULL,
    name TEXT NOT NULL,
    time INTEGER NOT NULL,
    kind TEXT NOT NULL,
    messages INTEGER NOT NULL,
    UNIQUE (source, name, time)
);

-- What must not be learned ---------------------------------------------------------------------------------------

-- Messages waiting to be forgotten, so that a long erasure resumes after a restart.
CREATE TABLE doomed (key INTEGER PRIMARY KEY);

-- Messages that never return. One that was edited to nothing may still be edited again, so it bars only files.
CREATE TABLE erased (
    id INTEGER NOT NULL,
    guild INTEGER NOT NULL,
    files_only INTEGER NOT NULL,
    PRIMARY KEY (id, guild, files_only)
) WITHOUT ROWID;

-- Spans of stamps, from `since` up to but not including `until`, whose messages are never learned.
CREATE TABLE bars (
    reason TEXT NOT NULL,
    guild INTEGER NOT NULL,
    channel INTEGER NOT NULL,
    author INTEGER NOT NULL,
    since INTEGER NOT NULL,
    until INTEGER NOT NULL
);
CREATE INDEX bars_by_guild ON bars (guild);

CREATE TABLE optouts (member INTEGER PRIMARY KEY, scope TEXT NOT NULL);

-- The bot's own state --------------------------------------------------------------------------------------------

CREATE TABLE guilds (id INTEGER PRIMARY KEY, removed INTEGER NOT NULL DEFAULT 0);

-- Listening began at the stamp `since`, and nothing is missing up to the stamp `seen`.
CREATE TABLE channels (
    id INTEGER PRIMARY KEY,
    guild INTEGER NOT NULL DEFAULT 0,
    listening INTEGER NOT NULL DEFAULT 0,
    by_command INTEGER NOT NULL DEFAULT 0,
    noticed INTEGER NOT NULL DEFAULT 0,
    since INTEGER NOT NULL DEFAULT 0,
    seen INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX channels_by_guild ON channels (guild);

-- One channel of an unfinished `!train`. It reads the channel itself and then its threads by falling id, and has got
-- to the id `before` in `thread`. `outcome` is empty while it runs.
CREATE TABLE trainings (
    channel INTEGER PRIMARY KEY,
    guild INTEGER NOT NULL,
    report_channel INTEGER NOT NULL,
    report_message INTEGER NOT NULL,
    most INTEGER NOT NULL,
    read INTEGER NOT NULL,
    learned INTEGER NOT NULL,
    thread INTEGER NOT NULL,
    before INTEGER NOT NULL,
    outcome TEXT NOT NULL
);

CREATE TABLE settings (
    guild INTEGER NOT NULL,
    channel INTEGER NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (guild, channel, name)
) WITHOUT ROWID;

CREATE TABLE blocked (guild INTEGER NOT NULL, phrase TEXT NOT NULL, PRIMARY KEY (guild, phrase)) WITHOUT ROWID;

-- `plan` is JSON, or NULL where an admin turned off the config's schedule. `posted` is the id of the last post.
CREATE TABLE schedules (
    channel INTEGER PRIMARY KEY,
    plan TEXT,
    by_command INTEGER NOT NULL,
    due REAL NOT NULL,
    posted INTEGER NOT NULL
);

-- The bot's recent sentences, as the JSON keys of the messages that each was spliced from.
CREATE TABLE posts (id INTEGER PRIMARY KEY, guild INTEGER NOT NULL, channel INTEGER NOT NULL, keys TEXT NOT NULL);
CREATE INDEX posts_by_channel ON posts (channel);

CREATE TABLE scores (
    guild INTEGER NOT NULL,
    member INTEGER NOT NULL,
    correct INTEGER NOT NULL,
    answered INTEGER NOT NULL,
    PRIMARY KEY (guild, member)
) WITHOUT ROWID;

PRAGMA application_id = 1296649545;
PRAGMA user_version = 1;
COMMIT;
