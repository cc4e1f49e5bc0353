from tests.persistence.conftest import analysis, people, roles  # noqa: F401
