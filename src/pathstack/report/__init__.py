"""Summaries, plots and the HTML report, all read from a `FittedStack`."""
