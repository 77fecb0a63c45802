"""The one path from an order to a fill: guard, approval, simulator, ledger and audit."""
