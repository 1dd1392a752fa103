"""The largest input that is read. Within these limits, the free memory decides."""

LONGEST = 100_000
"""The most residues in a sequence, an alignment's query or a list of pairs. HMMER's limit too."""
DEEPEST = 10_000_000
"""The most rows in an alignment."""
LARGEST_FILE = 2 << 30
"""The most bytes in a file, after decompression."""
LARGEST_TABLE = 128 << 20
"""The same for profiles and other tables, which are far smaller and are parsed word by word."""
MOST_LINES = 100_000_000
"""The most lines in a file."""
LONGEST_LINE = 16 << 20
"""The most bytes in a line."""
