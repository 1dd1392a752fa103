"""Readers and writers on plain arrays, a module for each file format."""
