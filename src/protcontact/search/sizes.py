"""The memory that a search takes."""


def hit_bytes(count: int, length: int) -> int:
    """Return the bytes of so many hits on their way to becoming an alignment."""
    return count * (600 + 6 * length)


def aligning_bytes(length: int) -> int:
    """Return the bytes with which one thread of HMMER aligns a homologue as long as the query.

    It fills a forward and a backward table of three floats a cell.
    """
    return 26 * length**2
