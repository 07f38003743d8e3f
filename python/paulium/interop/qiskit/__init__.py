"""Qiskit's circuits and operators, and Aer's noise."""
