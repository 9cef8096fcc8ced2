"""A person at the Review page, without a browser."""

import html
import re

from tests.support.access import add_person, logged_in


class Reviewer:
    """Reads the page's form, and sends it as the page's script does."""

    def __init__(self, watch, name, judge=""):
        add_person(watch, name, "reviewer")
        self.http, self.address = logged_in(watch, name), f"/review?judge={judge}"

    def open(self):
        """Load the page, and return the id of the turn to label, or None."""
        response = self.http.get(self.address)
        assert response.is_success, response.text
        self.text = response.text
        form = re.search(r"<form[^>]* data-turn=.*?</form>", self.text, re.DOTALL)
        fields = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', form[0] if form else "")
        self.form = {name: html.unescape(value) for name, value in fields}
        return self.form.get("turn_id")

    def press(self, button, **typed):
        response = self.http.post(f"/actions/label/{button}", json=self.form | typed)
        assert response.is_success, response.text
        self.address = response.json()["next"]
