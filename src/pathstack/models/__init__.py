"""What stacks collapse to: records of flat arrays that predict from an encoded table."""
