"""The datasets: their readers, downloads, splits, and the rules for duplicates and leaks."""
