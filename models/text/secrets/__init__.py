"""Detection of phone numbers, payment details, credentials and addresses in chat messages."""
