"""Fast, typed prediction of residue contacts in proteins."""
