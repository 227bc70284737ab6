-- A channel can have several schedules.
--
-- A row without `spec_json` is a marker: the config's schedules for its channel are ignored. `is_enabled` is 0 for a
-- schedule of the config that an admin ended. `next_run_time` is NULL if the schedule has no run outside its quiet
-- hours. `planned_at` is the clock's value when `next_run_time` was computed, and `last_run_time` is the run time that
-- was claimed last.
ALTER TABLE schedules RENAME TO single_schedules;

CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    channel_id INTEGER NOT NULL,
    spec_json TEXT,
    by_command INTEGER NOT NULL,
    is_enabled INTEGER NOT NULL DEFAULT 1,
    next_run_time REAL,
    planned_at REAL NOT NULL DEFAULT 0,
    last_run_time REAL NOT NULL DEFAULT 0,
    last_post_id INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX schedules_by_channel ON schedules (channel_id);

INSERT INTO schedules (channel_id, spec_json, by_command, next_run_time, last_post_id)
SELECT channel_id, spec_json, by_command, next_run_time, last_post_id FROM single_schedules WHERE spec_json IS NOT NULL;

-- In schema 1, any `!autopost` command replaced the config's schedule for its channel.
INSERT INTO schedules (channel_id, by_command, is_enabled) SELECT channel_id, 1, 0 FROM single_schedules WHERE by_command;

DROP TABLE single_schedules;
