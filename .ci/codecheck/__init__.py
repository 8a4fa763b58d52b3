"""Reads compiled plugins, and fails on code that exceeds a limit or may round differently."""
