"""Everything the user can set: frozen, validated and saved as TOML."""
