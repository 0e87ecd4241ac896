"""Labels a whole table, and says how much of it is sarcastic."""
