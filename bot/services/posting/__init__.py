"""From the database to Discord: voices, generation, replies, games and schedules."""
