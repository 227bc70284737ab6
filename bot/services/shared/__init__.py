"""The services that both ingestion and posting use."""
