"""Readers and writers of the files that users make. Each fault is an `InputError` with its place."""
