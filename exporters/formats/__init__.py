"""Other tools' files. Each format is a function from cases to bytes."""
