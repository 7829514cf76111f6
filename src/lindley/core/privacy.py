"""What a saved model may hold of its training rows."""

FEWEST_ROWS = 5
"""A stored point is a mean of at least so many rows, and a stored word occurs in so many."""
