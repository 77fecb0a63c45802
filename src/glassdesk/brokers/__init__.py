"""Brokers, one module each. Only the OrderDesk may place an order through them."""
