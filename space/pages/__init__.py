"""One module a page. Each has a `build`, and most a template of the same name."""
