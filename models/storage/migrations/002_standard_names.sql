-- Tables are renamed, never copied: a copy of `vocabulary` would leave members' text in the file outside its rows.

DROP INDEX volumes_by_source;
DROP INDEX blocks_in_order;
DROP INDEX words_by_number;
DROP INDEX words_by_hash;
DROP INDEX bars_by_guild;

ALTER TABLE meta RENAME TO metadata;

ALTER TABLE sources RENAME COLUMN guild TO guild_id;
ALTER TABLE sources RENAME COLUMN channel TO channel_id;

ALTER TABLE volumes RENAME TO segments;
ALTER TABLE segments RENAME COLUMN source TO source_id;
ALTER TABLE segments RENAME COLUMN messages TO message_count;
ALTER TABLE segments RENAME COLUMN numbered TO allocated_message_count;
ALTER TABLE segments RENAME COLUMN words TO allocated_token_id_count;
ALTER TABLE segments RENAME COLUMN tokens TO ingested_token_count;

ALTER TABLE messages RENAME COLUMN source TO source_id;
ALTER TABLE messages RENAME COLUMN file TO file_id;
ALTER TABLE messages RENAME COLUMN id TO message_id;
ALTER TABLE messages RENAME COLUMN author TO author_id;
ALTER TABLE messages RENAME COLUMN thread TO thread_id;
ALTER TABLE messages RENAME COLUMN time TO timestamp;
ALTER TABLE messages RENAME COLUMN tokens TO token_ids;

ALTER TABLE blocks RENAME COLUMN volume TO segment_id;
ALTER TABLE blocks RENAME COLUMN first TO first_ngram;
ALTER TABLE blocks RENAME COLUMN rows TO ngram_rows;

ALTER TABLE words RENAME TO vocabulary;
ALTER TABLE vocabulary RENAME COLUMN volume TO segment_id;
ALTER TABLE vocabulary RENAME COLUMN number TO token_id;
ALTER TABLE vocabulary RENAME COLUMN hash TO lookup_key;

ALTER TABLE files RENAME COLUMN source TO source_id;
ALTER TABLE files RENAME COLUMN time TO imported_at;
ALTER TABLE files RENAME COLUMN messages TO message_count;

ALTER TABLE doomed RENAME TO deletion_queue;
ALTER TABLE deletion_queue RENAME COLUMN key TO message_key;

ALTER TABLE erased RENAME TO tombstones;
ALTER TABLE tombstones RENAME COLUMN id TO message_id;
ALTER TABLE tombstones RENAME COLUMN guild TO guild_id;

ALTER TABLE bars RENAME TO exclusions;
ALTER TABLE exclusions RENAME COLUMN guild TO guild_id;
ALTER TABLE exclusions RENAME COLUMN channel TO channel_id;
ALTER TABLE exclusions RENAME COLUMN author TO author_id;
ALTER TABLE exclusions RENAME COLUMN since TO start_id;
ALTER TABLE exclusions RENAME COLUMN until TO end_id;

ALTER TABLE optouts RENAME TO opt_outs;
ALTER TABLE opt_outs RENAME COLUMN member TO member_id;

ALTER TABLE guilds RENAME COLUMN removed TO removed_at;

ALTER TABLE channels RENAME COLUMN guild TO guild_id;
ALTER TABLE channels RENAME COLUMN listening TO is_listening;
ALTER TABLE channels RENAME COLUMN noticed TO notice_sent;
ALTER TABLE channels RENAME COLUMN since TO start_id;
ALTER TABLE channels RENAME COLUMN seen TO watermark_id;

ALTER TABLE trainings RENAME COLUMN channel TO channel_id;
ALTER TABLE trainings RENAME COLUMN guild TO guild_id;
ALTER TABLE trainings RENAME COLUMN report_channel TO report_channel_id;
ALTER TABLE trainings RENAME COLUMN report_message TO report_message_id;
ALTER TABLE trainings RENAME COLUMN most TO message_limit;
ALTER TABLE trainings RENAME COLUMN read TO read_count;
ALTER TABLE trainings RENAME COLUMN learned TO learned_count;
ALTER TABLE trainings RENAME COLUMN thread TO thread_id;
ALTER TABLE trainings RENAME COLUMN before TO before_id;

ALTER TABLE settings RENAME COLUMN guild TO guild_id;
ALTER TABLE settings RENAME COLUMN channel TO channel_id;

ALTER TABLE blocked RENAME TO blocked_phrases;
ALTER TABLE blocked_phrases RENAME COLUMN guild TO guild_id;

ALTER TABLE schedules RENAME COLUMN channel TO channel_id;
ALTER TABLE schedules RENAME COLUMN plan TO spec_json;
ALTER TABLE schedules RENAME COLUMN due TO next_run_time;
ALTER TABLE schedules RENAME COLUMN posted TO last_post_id;

ALTER TABLE posts RENAME COLUMN guild TO guild_id;
ALTER TABLE posts RENAME COLUMN channel TO channel_id;
ALTER TABLE posts RENAME COLUMN keys TO source_keys;

ALTER TABLE scores RENAME COLUMN guild TO guild_id;
ALTER TABLE scores RENAME COLUMN member TO member_id;
ALTER TABLE scores RENAME COLUMN correct TO correct_count;
ALTER TABLE scores RENAME COLUMN answered TO answer_count;

CREATE INDEX segments_by_source ON segments (source_id);
CREATE INDEX blocks_by_first_ngram ON blocks (segment_id, first_ngram);
CREATE INDEX vocabulary_by_token_id ON vocabulary (segment_id, token_id);
CREATE INDEX vocabulary_by_lookup_key ON vocabulary (segment_id, lookup_key);
CREATE INDEX exclusions_by_scope ON exclusions (author_id, channel_id, guild_id);

-- Version 1 wrote this row after its migration, in a separate transaction.
INSERT OR IGNORE INTO metadata VALUES ('tokenizer', 1);

UPDATE exclusions SET reason = CASE reason
    WHEN 'by a member who opted out' THEN 'opted_out'
    WHEN 'erased before' THEN 'erased'
    WHEN 'said while muted' THEN 'muted'
    WHEN 'said while listening was off' THEN 'not_listening'
END;

-- The id of the message that this one replies to, or 0.
ALTER TABLE messages ADD COLUMN reply_to_id INTEGER NOT NULL DEFAULT 0;

-- The messages of a quarantined segment can be exported and deleted, and are in no voice.
ALTER TABLE segments ADD COLUMN is_quarantined INTEGER NOT NULL DEFAULT 0;

-- The key that a quarantined message had before it was moved, which keeps its position in an export.
CREATE TABLE original_keys (message_key INTEGER PRIMARY KEY, original_key INTEGER NOT NULL);

-- A file without message ids identifies a message only by its author and timestamp. A row with `had_message_id` = 1
-- excludes messages without an id, and a row with 0 excludes messages with one. The time range is inclusive, and is
-- one second long except in rows that packed_tombstones.py converts.
CREATE TABLE timestamp_tombstones (
    had_message_id INTEGER NOT NULL,
    author_hash INTEGER NOT NULL,
    start_time INTEGER NOT NULL,
    end_time INTEGER NOT NULL,
    guild_id INTEGER NOT NULL,
    files_only INTEGER NOT NULL,
    PRIMARY KEY (had_message_id, author_hash, start_time, end_time, guild_id, files_only)
) WITHOUT ROWID;

-- Every deletion, so that restoring a backup can repeat those made after it. `entry_id` is random, and `message_ids`
-- is an array of big-endian 64-bit integers.
CREATE TABLE deletion_log (
    sequence INTEGER PRIMARY KEY,
    entry_id INTEGER NOT NULL UNIQUE,
    guild_id INTEGER NOT NULL,
    channel_id INTEGER,
    style TEXT,
    message_ids BLOB NOT NULL
);

-- The guilds and channels that a style's files were exported from, which limit where the style is available.
CREATE TABLE style_origins (
    source_id INTEGER NOT NULL,
    file_name TEXT NOT NULL,
    guild_id INTEGER NOT NULL,
    channel_id INTEGER NOT NULL,
    PRIMARY KEY (source_id, file_name, guild_id, channel_id)
) WITHOUT ROWID;

CREATE TRIGGER delete_origins_of_file AFTER DELETE ON files
WHEN NOT EXISTS (SELECT 1 FROM files WHERE source_id = old.source_id AND name = old.name)
BEGIN
    DELETE FROM style_origins WHERE source_id = old.source_id AND file_name = old.name;
END;

CREATE TRIGGER delete_origins_of_source AFTER DELETE ON sources
BEGIN
    DELETE FROM style_origins WHERE source_id = old.id;
END;
