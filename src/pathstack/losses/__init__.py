"""One class per loss function, each with its link."""
