"""Changes to a form's entries as a whole: its phases, conditions and family."""

from catlab.app.design.editing.catalogue import settings_of
from catlab.app.design.editing.entries import Entries, members, phase_lists, tidied
from catlab.app.errors import InputError
from catlab.stimuli import FAMILIES, family_class


def drawn_families() -> list[str]:
    """Those that can be chosen in the form, since they need no upload."""
    return [
        name
        for name in FAMILIES
        if not any(setting.kind == "tables" for setting in settings_of(family_class(name)))
    ]


def reshaped(entries: Entries, action: str) -> Entries:
    """An action is `add LIST [KIND]`, `remove MEMBER`, `raise MEMBER` or `family NAME`."""
    lists = {path: members(entries, path) for path in ("conditions", *phase_lists(entries))}
    match action.split():
        case ["add", path, *kind] if path in lists:
            added = f"{path}.{len(lists[path]) + 1}"
            entries = entries | {f"{added}.was": "", f"{added}.kind": "".join(kind)}
        case ["remove" | "raise" as verb, member] if any(member in m for m in lists.values()):
            path = member.rpartition(".")[0]
            order, place = lists[path], lists[path].index(member)
            order.remove(member)
            if verb == "raise":
                order.insert(max(0, place - 1), member)
            entries = _reordered(entries, path, order)
        case ["family", family] if family in drawn_families():
            entries = {name: text for name, text in entries.items() if "stimuli." not in name}
            entries["stimuli.family"] = family
        case _:
            raise InputError("The form has no such button. Reload the page.")
    return tidied(entries, {})


def _reordered(entries: Entries, path: str, order: list[str]) -> Entries:
    moved = {
        f"{path}.{place}{name.removeprefix(member)}": text
        for place, member in enumerate(order, 1)
        for name, text in entries.items()
        if name.startswith(f"{member}.")
    }
    return {name: text for name, text in entries.items() if not name.startswith(f"{path}.")} | moved
