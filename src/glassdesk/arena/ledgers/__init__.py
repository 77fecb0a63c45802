"""Ledgers in AI-Trader's layout: reading, auditing and scoring them."""
