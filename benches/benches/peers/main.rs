//! Sagoma beside its peers: `cargo bench -p sagoma-benches --bench peers -- --help`.

mod learn;
mod pose;
mod product;
mod represent;
mod segment;

fn main() -> anyhow::Result<()> {
    sagoma_benches::peers::Bench::main(&[
        segment::run,
        learn::run,
        represent::run,
        pose::run,
        product::run,
    ])
}
