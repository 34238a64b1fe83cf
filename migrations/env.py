"""Run by Alembic, on the connection that the service hands it at start-up."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
