"""The audit: scores against their labels, the cause of a fault, and its repair."""
