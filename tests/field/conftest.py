def pytest_collection_modifyitems(items):
    """The simulated years take longest, so they start first and leave no core idle at the end."""
    items.sort(key=lambda item: item.path.name != "test_year.py")
