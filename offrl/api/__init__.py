"""The functions behind the commands, which return values and print no answer."""
