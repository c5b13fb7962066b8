"""Training a model with intents."""
