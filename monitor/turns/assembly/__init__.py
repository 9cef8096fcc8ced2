"""Makes a turn of a trace's parts, with no store and no clock."""
