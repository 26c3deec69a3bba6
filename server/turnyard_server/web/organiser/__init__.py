"""The organiser's page, at /organiser. docs/organiser-page.md describes it."""
