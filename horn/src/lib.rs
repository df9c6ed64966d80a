//! Transformations of Horn clauses, with no solver.
