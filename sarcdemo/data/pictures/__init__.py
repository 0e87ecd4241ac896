"""Loading pictures, reading the words in them, and Parquet files that hold them."""
