"""Logins, payment lists and Prolific's submissions get tables of their own."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    _add_logins()
    _add_payment_lists()
    op.create_table(
        "prolific_submissions",
        _owner("prolific_submissions", "study_id", "studies"),
        *(_text(name) for name in ("submission_id", "platform_id", "status", "code")),
        sa.Column("withdrawn", sa.Boolean(), nullable=False),
        sa.Column("loaded_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("study_id", "submission_id", name="pk_prolific_submissions"),
    )
    op.add_column("runs", sa.Column("returned_submission", sa.Text()))
    op.drop_column("submissions", "submit_origin")


def _text(name: str) -> sa.Column[str]:
    return sa.Column(name, sa.Text(), nullable=False)


def _owner(table: str, name: str, target: str) -> sa.Column[int]:
    key = sa.ForeignKey(f"{target}.id", name=f"fk_{table}_{name}", ondelete="CASCADE")
    return sa.Column(name, sa.Integer(), key, nullable=False)


def _add_logins() -> None:
    with op.batch_alter_table("accounts") as accounts:
        accounts.drop_constraint("uq_accounts_session_key", type_="unique")
        accounts.drop_column("session_key")
    op.create_table(
        "logins",
        _text("token_hash"),
        _owner("logins", "account_id", "accounts"),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("token_hash", name="pk_logins"),
    )
    op.add_column("invitations", sa.Column("author", sa.Text()))


def _add_payment_lists() -> None:
    op.create_table(
        "batches",
        _owner("batches", "study_id", "studies"),
        sa.Column("number", sa.Integer(), nullable=False),
        _text("author"),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("cancelled", sa.Boolean(), nullable=False),
        sa.Column("digest", sa.Text()),
        sa.PrimaryKeyConstraint("study_id", "number", name="pk_batches"),
    )
    insert = "INSERT INTO batches (study_id, number, author, created_at, cancelled)"
    op.execute(
        f"""{insert} SELECT study_id, batch, max(author), max(created_at), false
        FROM payments GROUP BY study_id, batch"""
    )
    # Only the log remembers the numbers of lists that were cancelled.
    op.execute(
        f"""{insert} SELECT study_id, CAST(substr(action, 20) AS INTEGER), max(author),
            max(created_at), true
        FROM log WHERE substr(action, 1, 19) = 'made payment lists ' GROUP BY study_id, action
        ON CONFLICT DO NOTHING"""
    )
    with op.batch_alter_table("payments") as payments:
        payments.drop_constraint("uq_payments_study_id_platform_id_kind", type_="unique")
        payments.drop_column("author")
        payments.drop_column("created_at")
