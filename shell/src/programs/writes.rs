//! The files that common tools create, change or remove, going by their arguments.
//!
//! The grammars list only the options that take a value or change which operand is written.

use crate::{Command, Options, Word};

const COPY: &str = "t|target-directory= S|suffix= backup=? preserve=? no-preserve= reflink=? sparse=";

const INSTALL: &str = "t|target-directory= d|directory g|group= m|mode= o|owner= S|suffix= strip strip-program=";

const CURL: &str = "o|output= O|remote-name|remote-name-all output-dir= D|dump-header= \
    c|cookie-jar= trace= trace-ascii= stderr= A= b= C= d= e= E= F= H= K= m= r= T= u= U= w= x= X= \
    y= Y= z=";

const WGET: &str = "O|output-document= o|output-file= a|append-output= P|directory-prefix= spider \
    e= i= t= T= w= U= l= A= R= D= n=";

const TAR: &str = "c|create r|append u|update x|extract|get f|file= C|directory= O|to-stdout T= X= I=";

const RSYNC: &str = "e|rsh= f|filter= exclude= include= exclude-from= include-from= files-from= \
    chmod= chown= remove-source-files";

pub(crate) fn written(command: &Command) -> Vec<Word> {
    let args = command.args.as_slice();
    let parse = |grammar| Options::parse(args, grammar);
    match command.name().unwrap_or_default() {
        "tee" | "rm" | "rmdir" | "unlink" | "sponge" | "sudoedit" => parse("").operands,
        "touch" => parse("d|date= r|reference= t= time=").operands,
        "mkdir" | "mkfifo" => parse("m|mode=").operands,
        "truncate" => parse("s|size= r|reference=").operands,
        "shred" => parse("n|iterations= s|size= random-source=").operands,
        "mv" => {
            let options = parse(COPY);
            options.operands.iter().chain(options.value("t")).cloned().collect()
        }
        "cp" => target(&parse(COPY), command),
        "ln" => match parse(COPY) {
            options if options.operands.len() == 1 && !options.has("t") => vec![Word::new(".")],
            options => target(&options, command),
        },
        "install" => match parse(INSTALL) {
            options if options.has("d") => options.operands,
            options => target(&options, command),
        },
        "rsync" => match parse(RSYNC) {
            options if options.has("remove-source-files") => options.operands,
            options => Vec::from_iter(options.operands.last().cloned()),
        },
        "chmod" => {
            // In `chmod -w file`, the mode looks like an option.
            let options = parse("reference= recursive");
            skip_first(!options.has_any("reference r w x X s t"), options)
        }
        "chown" | "chgrp" => {
            let options = parse("reference= recursive from=");
            skip_first(!options.has("reference"), options)
        }
        "sed" | "gsed" => sed(args),
        "perl" => match Options::parse_leading(args, "e|E= i=? I= M= m= F=?") {
            options if options.has("i") => skip_first(!options.has("e"), options),
            _ => Vec::new(),
        },
        "dd" => args.iter().filter_map(|arg| arg.strip_prefix("of=")).collect(),
        "sort" => files(&parse("o|output= k= t= S= T="), "o"),
        "time" => files(&Options::parse_leading(args, "o|output= f|format="), "o"),
        "curl" => curl(&parse(CURL)),
        "wget" => {
            let options = parse(WGET);
            let folder = (!options.has_any("O spider")).then(|| folder(&options, "P"));
            files(&options, "O o a").into_iter().chain(folder).collect()
        }
        "tar" => tar(args),
        "unzip" => match parse("d= P=") {
            options if options.has_any("l p t v z Z c") => Vec::new(),
            options => vec![folder(&options, "d")],
        },
        "find" => find(args),
        _ => Vec::new(),
    }
}

fn skip_first(skips: bool, options: Options) -> Vec<Word> {
    options.operands.into_iter().skip(usize::from(skips)).collect()
}

/// The values of the named options, without the `-` that means standard output.
fn files(options: &Options, names: &str) -> Vec<Word> {
    options.values(names).filter(|word| word.literal() != Some("-")).cloned().collect()
}

fn folder(options: &Options, name: &str) -> Word {
    options.value(name).cloned().unwrap_or_else(|| Word::new("."))
}

fn target(options: &Options, command: &Command) -> Vec<Word> {
    let last = options.operands.last().filter(|_| options.operands.len() > 1 || !command.hidden_args);
    Vec::from_iter(options.value("t").or(last).cloned())
}

fn sed(args: &[Word]) -> Vec<Word> {
    let mut options = Options::parse(args, "i|I|in-place=? e|expression= f|file= l|line-length=");
    if !options.has("i") {
        return Vec::new();
    }
    // The BSD form is `sed -i '' script file`.
    if options.operands.len() > 1 + usize::from(!options.has_any("e f"))
        && options.operands.first().is_some_and(Word::is_empty)
    {
        options.operands.remove(0);
    }
    skip_first(!options.has_any("e f"), options)
}

fn curl(options: &Options) -> Vec<Word> {
    let folder = options.has_any("O output-dir").then(|| folder(options, "output-dir"));
    files(options, "o D c trace trace-ascii stderr").into_iter().chain(folder).collect()
}

fn tar(args: &[Word]) -> Vec<Word> {
    let mut args = args.to_vec();
    // The first word is a bundle of options even without a dash.
    if let Some(first) = args.first_mut()
        && let Some(letters) = first.literal().filter(|text| !text.starts_with('-'))
    {
        *first = Word::new(&format!("-{}{}", letters.replace('f', ""), if letters.contains('f') { "f" } else { "" }));
    }
    let options = Options::parse(&args, TAR);
    if options.has("x") && !options.has("O") {
        vec![folder(&options, "C")]
    } else if options.has_any("c r u") {
        files(&options, "f")
    } else {
        Vec::new()
    }
}

fn find(args: &[Word]) -> Vec<Word> {
    let mut paths = Vec::new();
    if args.iter().any(|arg| arg.literal() == Some("-delete")) {
        let rest = args.iter().skip_while(|arg| matches!(arg.literal(), Some("-H" | "-L" | "-P" | "-E" | "--")));
        paths.extend(rest.take_while(|arg| !arg.prefix().starts_with(['-', '(', '!'])).cloned());
        if paths.is_empty() {
            paths.push(Word::new("."));
        }
    }
    let reports = args
        .iter()
        .zip(args.iter().skip(1))
        .filter(|(primary, _)| matches!(primary.literal(), Some("-fprint" | "-fprint0" | "-fprintf" | "-fls")));
    paths.extend(reports.map(|(_, path)| path.clone()));
    paths
}
