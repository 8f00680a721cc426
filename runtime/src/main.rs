//! The `hookcell` command.

fn main() -> std::process::ExitCode {
    hookcell::cli::main()
}

/// The progress bar's estimate is the binary's one use of the system's maths library, which every start would load.
// SAFETY: this has the signature and the meaning of C's `pow`.
#[cfg(target_env = "gnu")]
#[unsafe(no_mangle)]
extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    libm::pow(base, exponent)
}
