//! Nodes publish their cameras' scores, and a hub fuses them. The broker does the rest.

mod hub;
mod inbox;
mod message;
mod node;

pub(crate) use self::hub::Hub;
pub(crate) use self::node::Uplink;
