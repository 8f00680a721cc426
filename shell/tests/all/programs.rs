//! Script files, written paths and option parsing.

use hookcell_shell::Options;

use crate::{check, last};

#[test]
fn finds_the_script() {
    check(
        &[
            ("\"$PROJECT\"/hook.sh x", "/my project/hook.sh"),
            ("/bin/bash -eo pipefail a.sh x", "a.sh"),
            (". ./a", "./a"),
            (".venv/bin/python3.12 -u -W ignore a.py", "a.py"),
            ("node --require b a.js", "a.js"),
            ("deno run -A --allow-read=. a.ts", "a.ts"),
            ("bun run a.ts", "a.ts"),
            ("ruby -Ilib a.rb", "a.rb"),
            ("perl -w a.pl", "a.pl"),
            ("php -f a.php", "a.php"),
            ("pwsh -NoProfile -File a.ps1", "a.ps1"),
            ("uv run --with b a.py", "a.py"),
            ("uv run python a.py", "a.py"),
            ("npx -y tsx a.ts", "a.ts"),
            ("npx @scope/tool a.ts", ""),
            ("/bin/sh -c ''", ""),
            ("python -m a b.py", ""),
            ("python - a", ""),
            ("node -e a b.js", ""),
            ("node --new a b.js", ""),
            ("bun run test", ""),
            ("jq . a.json", ""),
        ],
        |source| last(source).script().map_or("", |word| word.text()).to_owned(),
    );
}

#[test]
fn finds_written_paths() {
    check(
        &[
            ("x > a >> b 2>&1 >&2 3>&- < no &> c >& d <> e >| f", "a b c d e f"),
            ("{ x > b; } > a", "a b"),
            ("sudo tee -a b > a", "a b"),
            ("rm -rf a -- -b", "a -b"),
            ("touch -r no a", "a"),
            ("mkdir -pm 700 a", "a"),
            ("truncate -s 0 a", "a"),
            ("mv a b", "a b"),
            ("cp -r no no a", "a"),
            ("cp --target=a no", "a"),
            ("ln -s no a", "a"),
            ("install -m 755 no a", "a"),
            ("chmod -R 755 a", "a"),
            ("chmod -x a", "a"),
            ("sed -i.bak s/x/y/ a", "a"),
            ("sed -i '' -e s/x/y/ a", "a"),
            ("sed s/x/y/ no", ""),
            ("perl -pi -e s/x/y/ a", "a"),
            ("dd if=no of=a/$x", "a/$x"),
            ("curl -fsSLoa url", "a"),
            ("wget -qO- url", ""),
            ("tar xzf no -C a", "a"),
            ("find a -name x -delete", "a"),
        ],
        |source| last(source).written_paths().iter().map(|word| word.text()).collect::<Vec<_>>().join(" "),
    );
}

#[test]
fn reads_options_like_getopt() {
    check(
        &[
            ("x -fox a --out y --output=z", "f o=x o=y o=z a"),
            ("x --forc --color a --color=b -- -f", "f color color=b a -f"),
            ("x --fo", "fo ?"),
            ("x -z -", "z - ?"),
            ("x -o $y", "o=$y ?"),
            ("x -f$y", "f ?"),
        ],
        |source| {
            let options = Options::parse(&last(source).args, "f|force follow o|output= color=?");
            let flags = options.flags.iter().map(|flag| match &flag.value {
                Some(value) => format!("{}={}", flag.name, value.text()),
                None => flag.name.clone(),
            });
            let operands = options.operands.iter().map(|word| word.text().to_owned());
            flags.chain(operands).chain(options.unsure.then(|| "?".to_owned())).collect::<Vec<_>>().join(" ")
        },
    );
}
