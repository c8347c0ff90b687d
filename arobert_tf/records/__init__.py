"""Turn text into token streams and TFRecords, and read them back."""
