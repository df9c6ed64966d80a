//! Checks the evidence behind every verdict.
