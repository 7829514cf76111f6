"""The commands as functions: each joins data, representations, agents and the cache."""
