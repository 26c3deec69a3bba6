"""Grades each team's active version against the organiser's milestones. docs/grades.md has the rules."""
