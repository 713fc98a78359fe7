//! One module for each command: its arguments, and what it does with them.

pub(crate) mod demo;
pub(crate) mod describe;
pub(crate) mod evaluate;
pub(crate) mod index;
pub(crate) mod inspect;
pub(crate) mod pose;
pub(crate) mod predict;
pub(crate) mod segment;
pub(crate) mod serve;
pub(crate) mod train;
pub(crate) mod watch;
