"""Runs note where they came from, until they are over."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("runs", sa.Column("origin", sa.Text(), nullable=True))
