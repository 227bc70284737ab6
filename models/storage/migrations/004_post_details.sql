-- The member who asked for a post, or 0.
ALTER TABLE posts ADD COLUMN requester_id INTEGER NOT NULL DEFAULT 0;
-- A JSON array of [start, end, message key]: the character ranges of the post, and the source message of each.
ALTER TABLE posts ADD COLUMN spans TEXT NOT NULL DEFAULT '[]';

-- Whether a training has read the channel's whole history since listening began.
ALTER TABLE channels ADD COLUMN is_trained INTEGER NOT NULL DEFAULT 0;
