"""A Prolific study, its export, and its Pay tab."""

import html
import io
import re

from catlab.app.store.runs import backdate_run
from tests.support.dashboard import words
from tests.support.participant import Participant
from tests.support.studies import add_study, blocks, study_source

HEADER = "Submission id,Participant id,Status,Age,Completion code\n"
PROLIFIC = {"platform": "prolific", "completion_code": "C0DE"}
RATES = {"finished": "0,50", "per_correct": "0.015", "per_trial_unfinished": "0.01"}


def add_prolific_study(lab, name="semi-supervised", phases=None):
    source = study_source(name=name, phases=phases or blocks(1), recruitment=PROLIFIC)
    return add_study(lab, source)


def arrive(client, query, study="semi-supervised", **claims):
    """Someone who began ten minutes ago, and so cannot be too quick."""
    person = Participant(client, study, query).begin(**claims)
    backdate_run(person.db, person.token, 600)
    return person


class PayTab:
    def __init__(self, admin, study="semi-supervised"):
        self.admin, self.path = admin, f"/admin/studies/{study}/pay"

    def load(self, rows):
        return self.admin.post(self.path, export=(io.BytesIO((HEADER + rows).encode()), "p.csv"))

    def update(self, **fields):
        return self.admin.post(f"{self.path}/review", **fields)

    def rows(self, **fields):
        """Each person's cells, as words."""
        found = re.findall(r"(?s)<bdi>([^<]*)</bdi></th>(.*?)</tr>", self.update(**fields).text)
        assert len(found) == len(dict(found))
        return {
            html.unescape(person): [words(cell) for cell in cells.split("</td>")[:-1]]
            for person, cells in found
        }

    def form(self, **fields):
        """What Make the lists would send, once the table has been updated."""
        digest = re.search(r'name="make" value="(\w+)"', self.update(**fields).text)[1]
        return fields | {"make": digest}

    def send(self, form):
        """The number of the lists that it leads to, if any."""
        location = self.update(**form).location
        return location and int(location.rpartition("/")[2])

    def make(self, **fields):
        number = self.send(self.form(**fields))
        return number and self.lists(number)

    def lists(self, number):
        paths = (f"{self.path}/{number}/{kind}.txt" for kind in ("approval", "bonus"))
        return [self.admin.page(path).splitlines() for path in paths]

    def cancel(self, number):
        return self.admin.post(f"{self.path}/{number}/cancel")
