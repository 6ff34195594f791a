"""The fleet as one peer sees it: orders, the ant colony and traffic."""
