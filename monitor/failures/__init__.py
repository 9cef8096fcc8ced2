"""Failure modes: groups failures by their cause, counts each group, and follows it from new to fixed."""
