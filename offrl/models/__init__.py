"""Networks that several learners share, and the learners of those that are cached."""
