//! Names that tell a file which a tool makes again, or nobody misses, from one that may hold work.

use hookcell_sdk::shell::name_matches;

/// Folders that only tools write to.
#[rustfmt::skip]
const TOOL_FOLDERS: &[&str] = &[
    "node_modules", "bower_components", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis",
    ".tox", ".nox", ".venv", "*.egg-info", ".eggs", "htmlcov", ".next", ".nuxt", ".output", ".svelte-kit", ".astro",
    ".angular", ".turbo", ".vite", ".parcel-cache", ".docusaurus", ".expo", ".nx", ".nyc_output", ".cache", ".gradle",
    ".dart_tool", ".terraform", ".stack-work", ".zig-cache", "zig-out", "DerivedData", "CMakeFiles", "cmake-build-*",
    "playwright-report", "test-results", "storybook-static", ".ipynb_checkpoints",
];

/// Folders that tools usually write to. One that holds tracked files is a part of the source.
#[rustfmt::skip]
const OUTPUT_FOLDERS: &[&str] = &[
    "build", "build-*", "build_*", "_build", ".build", "dist", "dist-*", "target", "out", "obj", "coverage", "venv",
    "_site", "Pods", "cache", "tmp", "temp", ".tmp", "scratch", "logs", "generated", "__generated__",
];

/// These are made by tools only where git is told to ignore them.
#[rustfmt::skip]
const IGNORED_OUTPUT: &[&str] = &[
    "bin", "lib", "pkg", "deps", "vendor", "env", "public", "static", "site", "gen", "*generated*", "*cache*",
    ".*cache*", "log", "Debug", "Release", "artifacts", "reports", ".vercel", ".netlify", ".serverless", ".yarn",
    ".pnpm-store", ".bundle", "*.js", "*.mjs", "*.cjs", "*.css", "*.html", "*.d.ts", "*.gen.*", "*.g.dart", "*.pb.go",
    "*_pb2.py", "*.jar",
];

#[rustfmt::skip]
const LEFTOVERS: &[&str] = &[
    "*.o", "*.a", "*.so", "*.dylib", "*.dll", "*.exe", "*.class", "*.pyc", "*.pyo", "*.wasm", "*.whl", "*.map",
    "*.tsbuildinfo", "*.log", "*.log.*", "*.out", "*.aux", "*.tmp", "*.temp", "*.bak", "*.orig", "*.rej", "*.swp", "*~",
    "*.pid", "*.prof", "*.profraw", "*.gcda", "*.gcno",
    "*.snap.new", "CMakeCache.txt", "coverage.*", "lcov.info", "Thumbs.db", ".DS_Store", ".coverage",
    ".eslintcache", ".*.swp", ".*.lock", ".gitkeep",
];

const LOCK_FILES: &[&str] = &["*.lock", "*-lock.json", "*-lock.yaml", "*.lockb", "go.sum"];

/// How the names of throw-away files start.
const SCRATCH_WORDS: &[&str] = &["tmp", "temp", "scratch", "repro"];

/// These count as work even in an output folder.
#[rustfmt::skip]
const DATA_FILES: &[&str] = &[
    "*.db", "*.sqlite", "*.sqlite3", "*.duckdb", "*.tfstate", "*.ckpt", "*.safetensors", "*.pt", "*.ipynb", ".env",
    ".env.*", "*.env", "*.key", "*.p12", "*.jks", "*.keystore",
];

/// How the names of templates for a `.env` end.
const TEMPLATE_ENDINGS: [&str; 3] = [".example", ".sample", ".template"];

fn is_listed(name: &str, globs: &[&str]) -> bool {
    globs.iter().any(|glob| name_matches(glob, name))
}

pub fn is_tool_folder(name: &str) -> bool {
    is_listed(name, TOOL_FOLDERS)
}

/// Whether a file of this name shows that a tool has made the folder that holds it.
pub fn marks_tool_folder(name: &str) -> bool {
    matches!(name, "CACHEDIR.TAG" | "pyvenv.cfg")
}

pub fn is_output_folder(name: &str) -> bool {
    is_listed(name, OUTPUT_FOLDERS)
}

pub fn is_output_if_ignored(name: &str) -> bool {
    is_listed(name, IGNORED_OUTPUT)
}

pub fn is_lock_file(name: &str) -> bool {
    is_listed(name, LOCK_FILES)
}

/// Whether a tool leaves such files behind.
pub fn is_by_product(name: &str) -> bool {
    is_listed(name, LEFTOVERS)
}

pub fn is_leftover(name: &str) -> bool {
    let first_word = name.split(['_', '-', '.']).next().unwrap_or_default();
    is_by_product(name) || is_lock_file(name) || SCRATCH_WORDS.contains(&first_word)
}

/// Whether it holds data that no command makes again.
pub fn is_data(name: &str) -> bool {
    is_listed(name, DATA_FILES) && !is_template(name) && !is_by_product(name)
}

pub fn is_template(name: &str) -> bool {
    name.starts_with(".env") && TEMPLATE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}
