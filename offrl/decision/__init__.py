"""The answer of `offrl improve`, for someone who must decide."""
