"""Queries on the counted chain: successors, sentence probability, unranked sampling, the matrix and diagrams."""
