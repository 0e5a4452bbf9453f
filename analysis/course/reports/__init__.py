"""The course's analysis of a user's own file, written up as a report."""
