//! Finds the file that a command runs as code. An option that is not known might take the next
//! word as its value, so it gives no answer.

use super::shells::{self, Source};
use crate::{Command, Options, Word};

const PYTHON: &str = "c= m= W= X= check-hash-based-pycs= b B d E i I O P q s S u v x";

const NODE: &str = "e|eval= p|print= run= test r|require= import= loader|experimental-loader= \
    env-file= env-file-if-exists= C|conditions= tsconfig= P|project= no-warnings no-deprecation \
    enable-source-maps experimental-strip-types experimental-transform-types trace-warnings \
    experimental-vm-modules disable-warning= max-old-space-size= inspect=? T|transpile-only esm";

const DENO: &str = "A|allow-all R|allow-read=? W|allow-write=? N|allow-net=? E|allow-env=? \
    S|allow-sys=? allow-run=? allow-ffi=? allow-import=? c|config= import-map= q|quiet no-check=? \
    no-prompt no-lock no-config unstable env-file=? ext=";

const BUN: &str = "e|eval= p|print= r|preload= b|bun silent smol no-install env-file=";

const UV_RUN: &str = "m|module s|script with= with-requirements= with-editable= p|python= \
    project= extra= group= env-file= q|quiet v|verbose no-project no-sync frozen locked isolated \
    offline active no-dev all-extras";

const RUNNER: &str = "y|yes no no-install p|package= q|quiet silent bun";

const EXTENSIONS: [&str; 10] = [".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".sh"];

/// Runners rarely stack higher than `uv run npx tsx`.
const MAX_RUNNERS: usize = 3;

pub(crate) fn script(command: &Command) -> Option<Word> {
    find(&command.program, &command.args, MAX_RUNNERS)
        .filter(|word| word.commands().is_empty() || !word.raw().starts_with(['<', '>']))
        .filter(|word| word.text() != "-" && !shells::is_stream(word.text()))
}

fn find(program: &Word, args: &[Word], runners: usize) -> Option<Word> {
    let name = program.text().rsplit('/').next().unwrap_or_default();
    let name = name.strip_suffix(".exe").unwrap_or(name);
    let run = |words: &[Word]| {
        let (program, args) = words.split_first()?;
        find(program, args, runners.checked_sub(1)?).or_else(|| Some(program.clone()).filter(has_extension))
    };
    if shells::is_shell(name) {
        return if let Source::File(path) = shells::source(args) { Some(path.clone()) } else { None };
    }
    if matches!(name, "source" | ".") {
        return shells::without_dashes(args).first().cloned();
    }
    let first = |args, grammar, inline| operands(args, grammar, inline)?.into_iter().next();
    match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "python" | "pypy" | "py" => first(args, PYTHON, "c m"),
        "node" | "nodejs" | "tsx" | "ts-node" => first(args, NODE, "e p run test"),
        "ruby" => first(args, "e= I= r= E= W=? w d v a l n p", "e"),
        "perl" => first(args, "e|E= I= M= m= i=? w W T t l n p a s", "e"),
        "php" => {
            let options = Options::parse_leading(args, "f= r= d= c= n q");
            options.value("f").or(options.operands.first()).filter(|_| !options.unsure && !options.has("r")).cloned()
        }
        "pwsh" | "powershell" => powershell(args),
        "deno" => first(after(args, "run").unwrap_or(args), DENO, "").filter(is_path),
        "bun" => {
            let words = operands(args, BUN, "e p")?;
            match after(&words, "x") {
                Some(words) => run(&operands(words, RUNNER, "")?),
                None => {
                    operands(after(&words, "run").unwrap_or(&words), BUN, "e p")?.into_iter().next().filter(is_path)
                }
            }
        }
        "uv" => run(&operands(after(&operands(args, UV_RUN, "")?, "run")?, UV_RUN, "m")?),
        "poetry" | "pipenv" | "pdm" => run(after(args, "run")?),
        "npx" | "bunx" => {
            let words = operands(args, RUNNER, "")?;
            // `@scope/name` is a package, not a path.
            run(&words).filter(|word| !word.text().starts_with('@'))
        }
        "pnpm" => run(after(args, "exec").or(after(args, "dlx"))?),
        _ => program.text().contains('/').then(|| program.clone()),
    }
}

/// The operands, unless an option is not known or is among those that give `inline` code.
fn operands(args: &[Word], grammar: &str, inline: &str) -> Option<Vec<Word>> {
    let options = Options::parse_leading(args, grammar);
    (!options.unsure && !options.has_any(inline)).then_some(options.operands)
}

fn after<'a>(args: &'a [Word], subcommand: &str) -> Option<&'a [Word]> {
    let (first, rest) = args.split_first()?;
    (first.literal() == Some(subcommand)).then_some(rest)
}

fn has_extension(word: &Word) -> bool {
    !word.text().contains(':') && EXTENSIONS.iter().any(|extension| word.text().ends_with(extension))
}

/// Tells a file from a subcommand, a package script or a URL.
fn is_path(word: &Word) -> bool {
    has_extension(word) || (word.text().contains('/') && !word.text().contains(':'))
}

fn powershell(args: &[Word]) -> Option<Word> {
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        match arg.text().to_ascii_lowercase().as_str() {
            "-file" | "-f" => return args.next().cloned(),
            "-executionpolicy" | "-ep" | "-windowstyle" => _ = args.next(),
            "-noprofile" | "-nop" | "-nologo" | "-noninteractive" => {}
            text => return (text.ends_with(".ps1") && !text.starts_with('-')).then(|| arg.clone()),
        }
    }
    None
}
