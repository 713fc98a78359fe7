//! The `sagoma` command. It is a library too, so that the Python package can install it.

fn main() -> std::process::ExitCode {
    sagoma_cli::main(std::env::args_os()).into()
}
