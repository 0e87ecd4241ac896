"""People's labels: flags, blind review, consensus and agreement, and moving them in and out."""
