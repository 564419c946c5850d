"""What a fitted model says about its inputs: rules, tables and contributions."""
