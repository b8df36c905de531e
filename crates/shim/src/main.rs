//! Embeds the component apart from the library, so that a new component costs only a link.

fn main() -> std::process::ExitCode {
    pa24::main(include_bytes!("../../../target/component/pa24.wasm"))
}
