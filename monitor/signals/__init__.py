"""Signs of trouble that need no model, each on the turn whose answer caused it."""

SIGNALS = ("thumbs_down", "escalation", "rephrase", "frustration", "abandonment", "error")
