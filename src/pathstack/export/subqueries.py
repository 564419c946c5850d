"""The nested subqueries that turn a table's columns into a model's features."""

from collections.abc import Sequence

from pathstack.data.column import Column
from pathstack.data.schema import Schema
from pathstack.export.conversions import (
    write_calendar_feature,
    write_category,
    write_date_text,
    write_is_present,
    write_markers_as_null,
    write_numeric_column,
)
from pathstack.export.dialects import Dialect, fold_ascii_case, quote_name, write_sum
from pathstack.utils.messages import format_names

_MAX_NAME_BYTES = 63  # PostgreSQL truncates longer names


def write_subquery(sql: Dialect, items: Sequence[str], source: str, alias: str) -> str:
    """Return a subquery that selects `items` from `source`, for use after FROM."""
    listed = ",\n  ".join(items)
    return f"(SELECT\n  {listed}\nFROM {source}{sql.fence}\n) AS {alias}"


class FeatureReader:
    """Gives the SQL name of each feature, and writes the subqueries for those that were used."""

    def __init__(self, schema: Schema, sql: Dialect) -> None:
        self.schema, self.sql = schema, sql
        self._aliases: dict[str, str] = {}
        self._used_keys: set[str] = set()
        self._names_by_key: dict[str, list[str]] = {}
        for name in schema.input_names:
            self._names_by_key.setdefault(self._get_name_key(name), []).append(name)
        # A stage can use the results of earlier ones: inputs, then dates, then calendar features.
        self._stages: tuple[list[str], ...] = ([], [], [])
        self._converted: list[tuple[str, str]] = []  # the source and the alias of each conversion

    def get_feature(self, column: Column) -> str:
        """Return the quoted name under which the subqueries give a feature."""
        if column.name not in self._aliases:
            self._aliases[column.name] = self._add_feature(column)
        return self._aliases[column.name]

    def copy_column(self, name: str, alias: str) -> str:
        """Return the quoted name under which the subqueries give a column unchanged."""
        return self._add_item(0, self._get_source(name), alias)

    def write_source(self, table: str) -> tuple[str, str]:
        """Return what follows FROM, and a condition for rows whose values could all be read.

        The condition is "" if the engine raises an error for any other row.
        """
        is_readable = ""
        if self._converted and not self.sql.is_strict:
            present = [f"({write_is_present(self.sql, s)} IS TRUE)" for s, _ in self._converted]
            count = self._add_item(0, write_sum(present), "present values")
            converted = write_sum([f"({alias} IS NOT NULL)" for _, alias in self._converted])
            is_readable = f"{count} = {converted}"
        inputs, *later_stages = self._stages
        source = write_subquery(self.sql, inputs or ["1 AS one"], f"{table} AS t", "inputs")
        for items, alias in zip(later_stages, ("dates", "calendar")):
            if items:
                source = write_subquery(self.sql, ["*", *items], source, alias)
        return source, is_readable

    def _add_feature(self, column: Column) -> str:
        sql = self.sql
        if column.calendar_field:
            seconds = self.get_feature(self.schema.columns[column.source_index])
            return self._add_item(2, write_calendar_feature(sql, column, seconds), column.name)
        source = write_markers_as_null(sql, column, self._get_source(column.name))
        if column.categories:
            return self._add_item(0, write_category(sql, column, source), column.name)
        if column.kind == "date":
            text = self._add_item(0, write_date_text(sql, column, source), f"{column.name} as text")
            alias = self._add_item(1, sql.to_seconds.format(text), column.name)
        else:
            alias = self._add_item(0, write_numeric_column(sql, column, source), column.name)
        self._converted.append((source, alias))
        return alias

    def _get_source(self, name: str) -> str:
        colliding_names = self._names_by_key.get(self._get_name_key(name), [])
        if len(colliding_names) > 1:
            raise ValueError(
                f"{self.sql.name} cannot distinguish the columns {format_names(colliding_names)}. "
                "Rename one and fit again."
            )
        return f"t.{quote_name(name)}"

    def _get_name_key(self, name: str) -> str:
        """Return what the engine compares of a name."""
        if self.sql.has_case_sensitive_names:
            return name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
        return fold_ascii_case(name)

    def _add_item(self, stage: int, expression: str, name: str) -> str:
        """Select `expression` under `name`, or under a numbered name if that one is unusable."""
        number = len(self._used_keys)
        while not name or self._get_name_key(name) in self._used_keys:
            name, number = f"column {number}", number + 1
        self._used_keys.add(self._get_name_key(name))
        self._stages[stage].append(f"{expression} AS {quote_name(name)}")
        return quote_name(name)
