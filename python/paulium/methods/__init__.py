"""The long calls: propagation, echoes, solvers, surrogates and minimisation."""
