"""The database: schema, migrations and the journal."""
