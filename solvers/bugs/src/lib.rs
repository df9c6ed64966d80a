//! Searches for failing runs.
