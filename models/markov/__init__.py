"""The Markov model in array form: batches, n-gram counts, segments and voices."""
