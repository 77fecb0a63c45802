from tests.support.watching import blank_store, one_store_a_home  # noqa: F401
