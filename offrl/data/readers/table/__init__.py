"""Tables with one row a record: CSV and its kin, Parquet and JSON Lines."""
