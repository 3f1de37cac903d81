"""Other software: links and Home Assistant."""
