//! Programs that compose Sagoma's parts. Run one with `cargo run --release --example NAME`.
