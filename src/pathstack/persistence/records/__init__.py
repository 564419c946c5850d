"""The specification of format 2, record by record. docs/format.md describes each field."""
