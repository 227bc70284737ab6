-- A file has one row for each channel that its records name. `origin_channel_id` is 0 for records that name none.
CREATE TABLE files_by_origin (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    imported_at INTEGER NOT NULL,
    kind TEXT NOT NULL,
    message_count INTEGER NOT NULL,
    is_verified INTEGER NOT NULL DEFAULT 0,
    scheduled_count INTEGER NOT NULL DEFAULT 0,
    origin_channel_id INTEGER NOT NULL,
    UNIQUE (source_id, name, imported_at, origin_channel_id)
);

-- A JSON file that is named after its channel's id is from DiscordChatExporter, which never mixes channels.
INSERT INTO files_by_origin
SELECT *, coalesce((SELECT channel_id FROM sources WHERE id = source_id AND name GLOB '*' || channel_id || '*.json'), 0)
FROM files;

DROP TABLE files;
ALTER TABLE files_by_origin RENAME TO files;

CREATE TRIGGER delete_origins_of_file AFTER DELETE ON files
WHEN NOT EXISTS (SELECT 1 FROM files WHERE source_id = old.source_id AND name = old.name)
BEGIN
    DELETE FROM style_origins WHERE source_id = old.source_id AND file_name = old.name;
END;

-- A JSON array of the bot's user name and nickname, by which an import at the terminal recognizes messages to the bot.
ALTER TABLE guilds ADD COLUMN bot_names TEXT NOT NULL DEFAULT '[]';
