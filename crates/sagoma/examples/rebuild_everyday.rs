//! Trains `builtin:everyday` afresh, and writes it over the copy that the library embeds.

fn main() -> Result<(), sagoma::Error> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/builtin/everyday.sagoma");
    sagoma::EverydayRecipe::default().train()?.save(path)?;
    println!("Wrote {path}");
    Ok(())
}
