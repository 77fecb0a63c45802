"""The watchlist and its digest."""
