"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "chunks",
        sa.Column("blob", sa.Text(), nullable=False),
        sa.Column("section", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("blob", "section", "position", name="chunks_pk"),
    )
    op.create_table(
        "garbage",
        sa.Column("blob", sa.Text(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("blob", name="garbage_pk"),
    )
    op.create_table(
        "owners",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("stored_bytes", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="owners_pk"),
    )
    op.create_table(
        "slots",
        sa.Column("worker", sa.Text(), nullable=False),
        sa.Column("slot", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("cores", sa.Integer(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("lease_until", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("worker", "slot", name="slots_pk"),
    )
    op.create_table(
        "api_keys",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("revoked_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["owner"], ["owners.name"], name="api_keys_owner_fk"),
        sa.PrimaryKeyConstraint("id", name="api_keys_pk"),
        sa.UniqueConstraint("digest", name="api_keys_digest_uq"),
    )
    op.create_table(
        "datasets",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("format", sa.Integer(), nullable=False),
        sa.Column("stored_bytes", sa.BigInteger(), nullable=False),
        sa.Column("scale", sa.Integer(), nullable=False),
        sa.Column("summary", sa.JSON(), nullable=False),
        sa.Column("report", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["owners.name"], name="datasets_owner_fk"),
        sa.PrimaryKeyConstraint("id", name="datasets_pk"),
    )
    op.create_index("datasets_owner_id_ix", "datasets", ["owner", "id"])
    op.create_table(
        "experiments",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("request", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["owners.name"], name="experiments_owner_fk"),
        sa.PrimaryKeyConstraint("id", name="experiments_pk"),
    )
    op.create_index("experiments_owner_id_ix", "experiments", ["owner", "id"])
    op.create_table(
        "jobs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("dataset_id", sa.Text(), nullable=False),
        sa.Column("experiment_id", sa.Text(), nullable=True),
        sa.Column("idempotency_key", sa.Text(), nullable=True),
        sa.Column("request_digest", sa.Text(), nullable=True),
        sa.Column("spec", sa.JSON(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("published_at", sa.Double(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=True),
        sa.Column("finished_at", sa.Double(), nullable=True),
        sa.Column("phase", sa.Text(), nullable=True),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("found", sa.BigInteger(), nullable=False),
        sa.Column("retries", sa.Integer(), nullable=False),
        sa.Column("clock_seconds", sa.Double(), nullable=False),
        sa.Column("clock_since", sa.Double(), nullable=True),
        sa.Column("error", sa.JSON(), nullable=True),
        sa.Column("result_blob", sa.Text(), nullable=True),
        sa.Column("format", sa.Integer(), nullable=True),
        sa.Column("stored_bytes", sa.BigInteger(), nullable=False),
        sa.Column("itemset_count", sa.BigInteger(), nullable=True),
        sa.Column("stop_reason", sa.Text(), nullable=True),
        sa.Column("stats", sa.JSON(), nullable=True),
        sa.Column("notes", sa.JSON(), nullable=True),
        sa.Column("advice", sa.JSON(), nullable=True),
        sa.CheckConstraint("(status = 'failed') = (error IS NOT NULL)", name="jobs_error_ck"),
        sa.CheckConstraint("(status = 'succeeded') = (result_blob IS NOT NULL)", name="jobs_result_ck"),
        sa.CheckConstraint(
            "(status IN ('queued', 'running')) = (finished_at IS NULL)", name="jobs_finished_ck"
        ),
        sa.CheckConstraint(
            "status IN ('queued', 'running', 'succeeded', 'failed', 'cancelled')", name="jobs_status_ck"
        ),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], name="jobs_dataset_id_fk"),
        sa.ForeignKeyConstraint(["experiment_id"], ["experiments.id"], name="jobs_experiment_id_fk"),
        sa.ForeignKeyConstraint(["owner"], ["owners.name"], name="jobs_owner_fk"),
        sa.PrimaryKeyConstraint("id", name="jobs_pk"),
        sa.UniqueConstraint("owner", "idempotency_key", name="jobs_owner_idempotency_key_uq"),
    )
    op.create_index("jobs_dataset_id_id_ix", "jobs", ["dataset_id", "id"])
    op.create_index("jobs_experiment_id_ix", "jobs", ["experiment_id"])
    op.create_index("jobs_finished_at_ix", "jobs", ["finished_at"])
    op.create_index("jobs_owner_id_ix", "jobs", ["owner", "id"])
    op.create_index("jobs_status_owner_id_ix", "jobs", ["status", "owner", "id"])
    op.create_table(
        "shards",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("payload", sa.LargeBinary(), nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("since", sa.Double(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("crashes", sa.Integer(), nullable=False),
        sa.Column("worker", sa.Text(), nullable=True),
        sa.Column("slot", sa.Integer(), nullable=True),
        sa.Column("threads", sa.Integer(), nullable=False),
        sa.Column("lease_until", sa.Double(), nullable=True),
        sa.Column("share", sa.Double(), nullable=False),
        sa.Column("progress", sa.Double(), nullable=False),
        sa.Column("found", sa.BigInteger(), nullable=False),
        sa.Column("part_blob", sa.Text(), nullable=True),
        sa.Column("stop_reason", sa.Text(), nullable=True),
        sa.Column("stats", sa.JSON(), nullable=True),
        sa.CheckConstraint("kind IN ('whole', 'branch', 'merge')", name="shards_kind_ck"),
        sa.CheckConstraint("state IN ('queued', 'running', 'done')", name="shards_state_ck"),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="shards_job_id_fk"),
        sa.PrimaryKeyConstraint("id", name="shards_pk"),
        sqlite_autoincrement=True,
    )
    op.create_index("shards_job_id_state_ix", "shards", ["job_id", "state"])
    op.create_index("shards_state_since_ix", "shards", ["state", "since"])
    op.execute("INSERT INTO owners (name, stored_bytes) VALUES ('default', 0)")
    if op.get_bind().dialect.name == "postgresql":
        # Chunks are compressed already, and PostgreSQL would spend time finding that out.
        op.execute("ALTER TABLE chunks ALTER COLUMN data SET STORAGE EXTERNAL")
