"""Text processing, n-gram counts, generation and storage. This package does not depend on Discord or on `bot`."""
