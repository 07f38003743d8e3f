"""Cirq's circuits and operators."""
