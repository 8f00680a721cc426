//! Links the binary for a fast start, however it is built: by `cargo install` or for a package.
//!
//! Each way needs something of the linker or of glibc, so it is used only if a small program works with it.

#![expect(clippy::disallowed_methods, reason = "Cargo speaks to a build script through variables")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=hot-functions.ld");
    println!("cargo::rerun-if-changed=prefault.s");
    println!("cargo::rerun-if-env-changed=HOOKCELL_LINK_DYNAMICALLY");
    let is_native_glibc = variable("HOST") == variable("TARGET") && variable("CARGO_CFG_TARGET_ENV") == "gnu";
    // Another linker, such as zig, links against another glibc than this machine's.
    let has_other_linker = env::var_os("RUSTC_LINKER").is_some();
    let is_release_binary = variable("PROFILE") == "release" && env::var_os("CARGO_FEATURE_CLI").is_some();
    if !is_native_glibc || has_other_linker || !is_release_binary {
        return Ok(());
    }
    let scratch = PathBuf::from(variable("OUT_DIR"));
    // Fewer pages of relocations to read, and a dispatch's functions side by side.
    let mut ways = vec![
        vec!["-Wl,-z,pack-relative-relocs".to_owned()],
        vec![format!("-T{}/hot-functions.ld", variable("CARGO_MANIFEST_DIR"))],
    ];
    if variable("CARGO_CFG_TARGET_ARCH") == "x86_64" && env::var_os("HOOKCELL_LINK_DYNAMICALLY").is_none() {
        ways.insert(0, without_loader(&scratch)?);
        ways.push(vec![format!("{}/prefault.s", variable("CARGO_MANIFEST_DIR")), "-Wl,-e,prefault_and_start".into()]);
    }
    let mut chosen = Vec::new();
    for way in ways {
        let with_it = [chosen.clone(), way].concat();
        if works(&with_it, &scratch)? {
            chosen = with_it;
        }
    }
    for argument in chosen {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// Puts glibc inside the binary, whose addresses stay random.
///
/// A package cannot ask Cargo for `crt-static`. So each library that Rust names is first found as a linker script,
/// which names the archives.
fn without_loader(scratch: &Path) -> io::Result<Vec<String>> {
    for library in ["c", "dl", "gcc_s", "m", "pthread", "rt", "util"] {
        fs::write(scratch.join(format!("lib{library}.so")), "GROUP(-l:libc.a -l:libm.a -l:libgcc_eh.a -l:libgcc.a)")?;
    }
    Ok(vec![format!("-L{}", scratch.display()), "-static-pie".into()])
}

/// Whether a program that is linked like this runs. Its function came with glibc 2.34, the first that looks hosts up
/// without a plugin.
fn works(link_arguments: &[String], scratch: &Path) -> io::Result<bool> {
    const PROGRAM: &str = r#"
        unsafe extern "C" { fn close_range(first: u32, last: u32, flags: i32) -> i32; }
        fn main() { assert!(std::hint::black_box(close_range as *const ()).addr() != 0) }"#;
    let (source, program) = (scratch.join("probe.rs"), scratch.join("probe"));
    fs::write(&source, PROGRAM)?;
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(source).arg("-o").arg(&program);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(link_arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    Ok(rustc.output()?.status.success() && Command::new(program).output().is_ok_and(|ran| ran.status.success()))
}
