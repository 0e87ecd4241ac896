"""The command line: read arguments, call the layers below, print the result."""
