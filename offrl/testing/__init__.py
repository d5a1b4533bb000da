"""Checks for an algorithm of your own."""

from offrl.testing.contracts import ContractError, check_agent

__all__ = ["ContractError", "check_agent"]
