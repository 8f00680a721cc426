//! Builds the components that the tests run, once for the whole test binary.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The component of a package in `examples/` or `tests/guests/`.
pub fn guest(package: &str) -> PathBuf {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| build(&["--package", "probe"]));
    if package != "probe" {
        build(&["--package", package]);
    }
    BUILT.join(format!("{}.wasm", package.replace('-', "_")))
}

fn build(packages: &[&str]) -> PathBuf {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let built = Command::new(env!("CARGO"))
        .args(["build", "--profile", "guest", "--target", "wasm32-wasip2", "--target-dir"])
        .arg(target)
        .args(packages)
        .current_dir(checkout())
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&built.stderr);
    assert!(built.status.success(), "cannot build the guests; `scripts/test` adds their target:\n{errors}");
    target.join("wasm32-wasip2/guest")
}
