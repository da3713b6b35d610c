"""One question each. A study takes a setup and answers in numbers."""
