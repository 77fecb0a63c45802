"""The names of the brokers that orders can go to."""

from glassdesk.core import plugins

BUILT_IN = ("alpaca", "tradier", "ibkr", "schwab", "etrade", "robinhood")
UNCHOSEN = "none"  # the venue of a live order when no broker, or several, could be meant
INSTALLED = plugins.declared(plugins.BROKERS, taken=(*BUILT_IN, UNCHOSEN, "paper"))
BROKERAGES = (*BUILT_IN, *INSTALLED)
