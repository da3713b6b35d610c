"""Numbers turned into what people read: sentences, charts, reports and code to take home."""
