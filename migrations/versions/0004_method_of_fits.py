"""Each fit records the version of the method that made it."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("fits", sa.Column("method", sa.Integer(), nullable=False, server_default="0"))
    op.create_index("ix_fits_method", "fits", ["method"])
