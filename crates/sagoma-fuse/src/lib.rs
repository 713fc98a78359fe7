//! Combine the answers of any number of cameras, and smooth them over time.
