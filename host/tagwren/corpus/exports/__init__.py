"""The exports of the tools that people label with, one file each."""
