"""The command line: one module per command, and the steps that they share."""
