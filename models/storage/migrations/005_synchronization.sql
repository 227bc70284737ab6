-- The bot has handled every message of the guild up to this snowflake, which is where its next downtime starts.
-- 0 means that no downtime is recorded.
ALTER TABLE guilds ADD COLUMN last_event_id INTEGER NOT NULL DEFAULT 0;
UPDATE guilds SET last_event_id = coalesce((SELECT max(watermark_id) FROM channels WHERE guild_id = guilds.id), 0)
WHERE removed_at = 0;

-- Messages after these snowflakes are still to be read: in the channel and its active threads, and in its archived
-- threads. 0 means that there is no such gap.
ALTER TABLE channels ADD COLUMN gap_start_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE channels ADD COLUMN archive_gap_start_id INTEGER NOT NULL DEFAULT 0;
CREATE INDEX channels_to_backfill ON channels (id) WHERE is_listening OR gap_start_id;
CREATE INDEX channels_by_archive_gap ON channels (is_listening DESC, archive_gap_start_id) WHERE archive_gap_start_id;

-- The message ids in `range(start_id, end_id)` of a thread, or of the channel itself if `thread_id` is 0, are still to
-- be compared with Discord. A range that was scheduled earlier has a lower `pass_number`.
CREATE TABLE recheck_ranges (
    channel_id INTEGER NOT NULL,
    thread_id INTEGER NOT NULL,
    start_id INTEGER NOT NULL,
    end_id INTEGER NOT NULL,
    pass_number INTEGER NOT NULL,
    PRIMARY KEY (channel_id, thread_id, start_id)
) WITHOUT ROWID;
CREATE INDEX recheck_ranges_by_end ON recheck_ranges (end_id);
CREATE INDEX recheck_ranges_by_pass ON recheck_ranges (pass_number, end_id DESC);

-- A file is verified once Discord has shown one of its ids in its channel. Its channel needs a recheck while
-- `message_count` exceeds `scheduled_count`.
ALTER TABLE files ADD COLUMN is_verified INTEGER NOT NULL DEFAULT 0;
ALTER TABLE files ADD COLUMN scheduled_count INTEGER NOT NULL DEFAULT 0;

-- A JSON object with the number of messages that were read and not learned, by reason.
ALTER TABLE trainings ADD COLUMN skipped_json TEXT NOT NULL DEFAULT '{}';
