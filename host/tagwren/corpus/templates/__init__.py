"""Sentences drawn from hassil templates, and the tests that Home Assistant keeps beside them."""
