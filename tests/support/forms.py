"""What a browser would send for a page's forms."""

from html.parser import HTMLParser


class _Fields(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self.invalid, self.open, self.buttons = {}, [], {}, {}

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        name = attributes.get("name")
        if attributes.get("aria-invalid"):
            self.invalid.append(name)
        if tag in ("textarea", "select"):
            self.open[tag] = name
        elif tag == "option" and (
            "selected" in attributes or self.open["select"] not in self.values
        ):
            self.values[self.open["select"]] = attributes["value"]
        elif tag == "button":
            self.buttons[name] = attributes.get("value")
        elif tag == "input" and (attributes["type"] != "checkbox" or "checked" in attributes):
            self.values[name] = attributes.get("value", "")

    def handle_data(self, data):
        if name := self.open.pop("textarea", None):
            self.values[name] = data.removeprefix("\n").replace("\n", "\r\n")


def _parsed(html):
    fields = _Fields()
    fields.feed(html)
    return fields


def form_values(html):
    return _parsed(html).values


def invalid_fields(html):
    return _parsed(html).invalid


def pressed(html, name):
    """What the button of that name adds to its form."""
    return {name: _parsed(html).buttons[name]}
