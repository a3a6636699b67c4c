"""Moved to uc3rl.py."""

from cmdp_core.agents.uc3rl import UC3RL, confidence_logs

CountBonusAgent = UC3RL
__all__ = ["CountBonusAgent", "confidence_logs"]
