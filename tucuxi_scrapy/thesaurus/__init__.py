"""The user's topic, as terms tied to senses."""
