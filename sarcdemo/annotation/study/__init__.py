"""A paid study: strangers review the queue through one link, with consent, practice and attention checks."""
