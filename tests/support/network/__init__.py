"""Brokers, servers and networks for tests."""
