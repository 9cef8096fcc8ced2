"""Word lists, stemming and keyword extraction for English, Russian and Ukrainian."""
