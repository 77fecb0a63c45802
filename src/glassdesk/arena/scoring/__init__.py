"""What a contest's plays were worth, and whether luck explains them."""
