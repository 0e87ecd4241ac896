"""The page: thin handlers that read input, call the layers below and show the result."""
