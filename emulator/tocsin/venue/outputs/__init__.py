"""The tables under `[outputs]`, and the rule that every output shares."""
