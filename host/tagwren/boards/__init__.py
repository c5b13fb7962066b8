"""Firmware for boards, and talking to the agent that runs on them."""
