"""Sums of money as people type them, and the rates of a study's bonuses."""

import re
import unicodedata
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from catlab.app.errors import InputError

MAX_AMOUNT = 100
# Minor units, as in "50p", are left out: read as 50, they would pay a hundred times too much.
CURRENCY = re.compile(r"\s|GBP|USD|EUR|US(?=\$)", re.IGNORECASE)
NUMBER = re.compile(r"\d{0,9}[.,]?\d{1,4}", re.ASCII)


def read_amount(typed: str) -> Decimal:
    """Takes "0.5", "£0.50" and "0,50 €"."""
    plain = CURRENCY.sub("", unicodedata.normalize("NFKC", typed)).strip("£$€")
    if not NUMBER.fullmatch(plain):
        raise InputError("Write an amount such as 0.50, with at most four decimal places.")
    amount = Decimal(plain.replace(",", "."))
    if amount > MAX_AMOUNT:
        raise InputError(f"An amount may be at most {MAX_AMOUNT}.")
    return amount


def in_cents(amount: Decimal) -> int:
    return int((100 * amount).quantize(Decimal(1), ROUND_HALF_UP))


@dataclass(frozen=True)
class Rates:
    finished: Decimal = Decimal(0)
    per_correct: Decimal = Decimal(0)
    per_trial_unfinished: Decimal = Decimal(0)
