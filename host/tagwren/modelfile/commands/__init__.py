"""The bytes of a model with intents."""
