"""The (act, slot, value) items of an utterance."""
