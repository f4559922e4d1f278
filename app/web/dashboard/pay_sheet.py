"""The Pay tab's table: what each person will get, with the experimenter's changes."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from decimal import Decimal

from catlab.app.errors import InputError
from catlab.app.store.database import Database
from catlab.app.store.payments import Payment, batches_of, payees_of, payments_of
from catlab.app.store.submissions import loaded_export
from catlab.app.web.recruitment.amounts import Rates, in_cents, read_amount
from catlab.app.web.recruitment.reconciling import Choice, Person, reconcile


@dataclass(frozen=True)
class Line:
    key: str  # in the names of its fields
    person: Person
    choice: Choice
    usual_cents: int  # their whole bonus, unless another is typed
    due: list[Payment]


class PaySheet:
    """`form` holds the rates, and `choice:ID` and `bonus:ID` for those who were changed."""

    def __init__(self, db: Database, study_id: int, form: Mapping[str, str]) -> None:
        self.form = form
        self.errors: dict[str, str] = {}
        # Read before the payments, so that a batch made in between takes the number.
        self.batches = batches_of(db, study_id)
        self.number = self.batches[0].number + 1 if self.batches else 1
        submissions, self.loaded_at = loaded_export(db, study_id)
        people = reconcile(submissions, payees_of(db, study_id), payments_of(db, study_id))
        rates = Rates(*(self._amount(each.name) or Decimal(0) for each in fields(Rates)))
        self.lines = [self._line(key, person, rates) for key, person in people.items()]
        self.due = [payment for line in self.lines for payment in line.due]
        self.lines.sort(key=lambda line: (line.person.advice != "undecided", line.person.rewarded))

    @property
    def digest(self) -> str:
        """Lists are made only if they are exactly what the experimenter was shown."""
        return hashlib.sha256(repr((self.number, self.due)).encode()).hexdigest()

    def _amount(self, name: str) -> Decimal | None:
        typed = self.form.get(name, "").strip()
        try:
            return read_amount(typed) if typed else None
        except InputError as error:
            self.errors[name] = str(error)
            return None

    def _line(self, key: str, person: Person, rates: Rates) -> Line:
        chosen = self.form.get(f"choice:{key}")
        choice = next((each for each in person.choices if each == chosen), person.advice)
        usual_cents, typed = person.bonus_cents(rates, choice), self._amount(f"bonus:{key}")
        due = person.due(choice, usual_cents if typed is None else in_cents(typed))
        return Line(key, person, choice, usual_cents, due)
