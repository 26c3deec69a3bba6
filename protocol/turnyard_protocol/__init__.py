"""Turnyard's wire protocol: messages, framing and the connection's state machine. No I/O, no clock."""
