"""Speed and quality, measured beside other Markov libraries."""
