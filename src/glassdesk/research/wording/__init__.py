"""The words that code writes into reports, one TOML file a language."""
