//! The pose networks, on real frames. `sagoma pose install` puts them in place.

mod agreement;
mod floors;
mod install;
