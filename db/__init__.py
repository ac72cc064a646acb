"""SQLAlchemy tables and queries. Knows nothing about audio."""
