//! Programs that run another command. Each has its own option grammar, since mistaking the value
//! of an option for the command would hide the real one.

use super::{Action, Launch, Place, Process, shells};
use crate::{Command, Options, UnknownKind, Word};

/// A wrapper that takes options, then a fixed number of operands, then the command.
struct Wrapper {
    /// The grammar, as [`Options`] reads it.
    options: &'static str,
    /// The operands before the command, like the duration of `timeout`.
    operands: usize,
    /// The options with which it runs no command.
    inert: &'static str,
    /// Whether `NAME=value` words may come before the command.
    assigns: bool,
    process: Process,
}

const SUDO: &str = "A|askpass a|auth-type= B|bell b|background C|close-from= c|login-class= \
    D|chdir= E preserve-env=? e|edit g|group= H|set-home h|host= i|login K|remove-timestamp \
    k|reset-timestamp l|list N|no-update n|non-interactive P|preserve-groups p|prompt= R|chroot= \
    r|role= S|stdin s|shell T|command-timeout= t|type= U|other-user= u|user= V v|validate";

const ENV: &str = "i|ignore-environment 0|null u|unset= C|chdir= S|split-string= v|debug a|argv0= \
    P= block-signal=? default-signal=? ignore-signal=? list-signal-handling";

const XARGS: &str = "0|null a|arg-file= d|delimiter= E= e|eof=? I= i|replace=? J= L= l|max-lines=? \
    n|max-args= o|open-tty P|max-procs= p|interactive process-slot-var= R= r|no-run-if-empty S= \
    s|max-chars= show-limits t|verbose x|exit";

const SU: &str = "c|command|session-command= f|fast g|group= G|supp-group= l|login \
    m|p|preserve-environment P|pty s|shell= u|user= w|whitelist-environment= help version";

const WATCH: &str = "b|beep c|color C|no-color d|differences=? e|errexit g|chgexit n|interval= \
    p|precise q|equexit= r|no-rerun t|no-title w|no-wrap x|exec";

const FLOCK: &str = "s|shared x|e|exclusive u|unlock n|nb|nonblock|nonblocking w|wait|timeout= \
    E|conflict-exit-code= o|close F|no-fork verbose";

const SCRIPT: &str = "a|append c|command= e|return f|F|flush q|quiet E|echo= I|log-in= O|log-out= \
    B|log-io= T|log-timing= t|timing=? m|logging-format= o|output-limit= force help version";

const STRACE: &str = "a= b= c C d D e= E= f F i I= k o= O= p= P= q r s= S= t T u= v w x y z Z";

fn wrapper(name: &str) -> Option<Wrapper> {
    let plain = |options| Wrapper { options, operands: 0, inert: "", assigns: false, process: Process::Child };
    let privileged = |options| Wrapper { process: Process::NewEnvironment, ..plain(options) };
    Some(match name {
        "sudo" => Wrapper { inert: "e l K V v", assigns: true, ..privileged(SUDO) },
        "doas" => Wrapper { inert: "C L", ..privileged("a= C= L n s u=") },
        "pkexec" => privileged("u|user= keep-cwd disable-internal-agent"),
        "chroot" => Wrapper { operands: 1, ..privileged("groups= userspec= skip-chdir") },
        "env" | "genv" => Wrapper { assigns: true, ..plain(ENV) },
        "command" => Wrapper { inert: "v V", process: Process::Same, ..plain("p v V") },
        "builtin" | "noglob" | "nocorrect" => Wrapper { process: Process::Same, ..plain("") },
        "time" => Wrapper {
            assigns: true,
            process: Process::Same,
            ..plain("p|portability a|append f|format= o|output= q|quiet v|verbose l h")
        },
        "exec" => plain("a= c l"),
        "nohup" | "chronic" | "unbuffer" => plain(""),
        "busybox" | "toybox" => Wrapper { inert: "list install", ..plain("list list-full install") },
        "nice" => plain("n|adjustment= 0 1 2 3 4 5 6 7 8 9"),
        "ionice" => Wrapper { inert: "p P u", ..plain("c|class= n|classdata= t|ignore p|pid= P|pgid= u|uid=") },
        "timeout" | "gtimeout" => {
            Wrapper { operands: 1, ..plain("f|foreground k|kill-after= p|preserve-status s|signal= v|verbose") }
        }
        "taskset" => Wrapper { operands: 1, inert: "p", ..plain("a|all-tasks c|cpu-list p|pid") },
        "chrt" => Wrapper {
            operands: 1,
            inert: "p m",
            ..plain("b|batch f|fifo i|idle o|other r|rr R|reset-on-fork v|verbose p|pid m|max")
        },
        "stdbuf" => plain("i|input= o|output= e|error="),
        "setsid" => plain("c|ctty f|fork w|wait"),
        "caffeinate" => plain("d i m s u t= w="),
        "fakeroot" => plain("l|lib= faked= i= s= u|unknown-is-real b|fd-base="),
        "strace" => privileged(STRACE),
        "flock" => Wrapper { operands: 1, ..plain(FLOCK) },
        "watch" => plain(WATCH),
        "xargs" | "gxargs" => plain(XARGS),
        _ => return None,
    })
}

pub(super) fn launch(name: &str, command: &Command) -> Option<Launch> {
    match name {
        "find" | "gfind" => Some(find(&command.args)),
        "su" | "runuser" => su(command),
        "script" => script(command),
        // It builds shell code from templates and from its input.
        "parallel" => Some(Launch::of(Process::Child, [Action::Unknown(UnknownKind::Code)])),
        _ => wrap(name, &wrapper(name)?, command),
    }
}

fn wrap(name: &str, wrapper: &Wrapper, command: &Command) -> Option<Launch> {
    let options = Options::parse_leading(&command.args, &format!("{} help version", wrapper.options));
    if !options.unsure && (options.has_any(wrapper.inert) || options.has_any("help version")) {
        return None;
    }
    let mut launch = Launch::of(wrapper.process, []);
    let (own, mut words) = options.operands.split_at(wrapper.operands.min(options.operands.len()));
    let is_env = matches!(name, "env" | "genv");
    if is_env {
        if options.has("S") {
            return Some(split_string(command));
        }
        let dash = words.split_first().filter(|(first, _)| first.literal() == Some("-"));
        if dash.is_some() || options.has_any("i u") {
            launch.process = Process::NewEnvironment;
        }
        words = dash.map_or(words, |(_, rest)| rest);
    }
    if wrapper.assigns {
        let is_assignment = |word: &&Word| {
            word.prefix().contains('=') && (is_env || crate::syntax::assigned_name(word.prefix()).is_some())
        };
        launch.assignments = words.iter().take_while(is_assignment).cloned().collect();
        words = words.split_at(launch.assignments.len()).1;
    }
    launch.place = match name {
        "sudo" if options.has_any("i R") => Place::Unknown,
        "sudo" => options.value("D").cloned().map_or(Place::Same, Place::At),
        "pkexec" | "chroot" => Place::Unknown,
        _ if is_env => options.value("C").cloned().map_or(Place::Same, Place::At),
        _ => Place::Same,
    };
    let opens_shell =
        matches!(name, "chroot" | "pkexec" | "fakeroot") || (matches!(name, "sudo" | "doas") && options.has_any("s i"));
    launch.actions.extend(match (name, words) {
        (_, []) if command.hidden_args => Some(Action::Unknown(UnknownKind::Options)),
        (_, []) => opens_shell.then_some(Action::Stdin),
        ("xargs" | "gxargs", _) => Some(xargs(&options, words)),
        ("watch", _) if !options.has("x") && command.hidden_args => Some(Action::Unknown(UnknownKind::Code)),
        ("watch", _) if !options.has("x") => Some(Action::Code(Word::join(words))),
        ("flock", [flag, rest @ ..]) if matches!(flag.literal(), Some("-c" | "--command")) => {
            Some(rest.first().cloned().map_or(Action::Unknown(UnknownKind::Code), Action::Code))
        }
        // The shell that `sudo -s` starts expands variables in the words again.
        ("sudo", _) if opens_shell => Some(Action::run(&replaced(words, "$"))),
        _ => Some(Action::run(words)),
    });
    if options.unsure || own.iter().chain(&launch.assignments).any(Word::may_split) {
        launch.actions.push(Action::Unknown(UnknownKind::Options));
    }
    // `/usr/bin/time cd x` is not the builtin, and moves no shell.
    if launch.process == Process::Same && command.program.text().contains('/') {
        launch.process = Process::Child;
    }
    Some(launch)
}

fn replaced(words: &[Word], placeholder: &str) -> Vec<Word> {
    words.iter().map(|word| word.with_placeholder(placeholder)).collect()
}

fn xargs(options: &Options, words: &[Word]) -> Action {
    let mut words = words.to_vec();
    if let Some(flag) = options.flags.iter().rfind(|flag| matches!(flag.name.as_str(), "I" | "i" | "J")) {
        // An unknown placeholder may be anywhere, as the empty one is.
        let placeholder = flag
            .value
            .as_ref()
            .map_or("{}", |value| value.literal().filter(|text| text.len() <= 64).unwrap_or_default());
        words = replaced(&words, placeholder);
    }
    Action::Run { words, adds_args: true, elsewhere: false }
}

/// `env -S 'a b' c` means `env a b c`, where the new words may again be options.
fn split_string(command: &Command) -> Launch {
    let rewritten = (1..=command.args.len().min(8)).find_map(|count| {
        let (head, tail) = command.args.split_at(count);
        let options = Options::parse_leading(head, ENV);
        let text = options.value("S")?.literal();
        let only_splits = !options.unsure && options.flags.iter().all(|flag| matches!(flag.name.as_str(), "S" | "v"));
        Some(
            text.filter(|_| only_splits)
                .and_then(split_words)
                .map(|words| [std::slice::from_ref(&command.program), &words, tail].concat()),
        )
    });
    let action = rewritten.flatten().map_or(Action::Unknown(UnknownKind::Options), |words| Action::run(&words));
    Launch::of(Process::Child, [action])
}

/// Splits at blanks outside quotes. Escapes, variables and comments differ between versions.
fn split_words(text: &str) -> Option<Vec<Word>> {
    if text.len() > 4096 || text.contains(['\\', '$', '#']) {
        return None;
    }
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for c in text.chars().chain([' ']) {
        match (quote, c) {
            (None, ' ' | '\t'..='\r') => words.extend(word.take().as_deref().map(Word::new)),
            (None, '\'' | '"') => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            (Some(open), _) if open == c => quote = None,
            _ => word.get_or_insert_default().push(c),
        }
    }
    quote.is_none().then_some(words)
}

fn find(args: &[Word]) -> Launch {
    let mut launch = Launch::default();
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        let primary = arg.literal().unwrap_or_default();
        if matches!(primary, "-name" | "-iname" | "-path" | "-ipath" | "-regex" | "-iregex" | "-printf") {
            // The value may look like an action.
            args.next();
        } else if matches!(primary, "-exec" | "-execdir" | "-ok" | "-okdir") {
            let mut words: Vec<Word> = Vec::new();
            for word in args.by_ref() {
                let after_braces = words.last().is_some_and(|last| last.text() == "{}");
                if word.literal() == Some(";") || (after_braces && word.literal() == Some("+")) {
                    break;
                }
                words.push(word.with_placeholder("{}"));
            }
            launch.actions.push(Action::Run { words, adds_args: true, elsewhere: primary.ends_with("dir") });
        }
    }
    launch
}

fn su(command: &Command) -> Option<Launch> {
    let leading = Options::parse_leading(&command.args, SU);
    let options = if leading.has("u") { leading } else { Options::parse(&command.args, SU) };
    if options.has_any("help version") {
        return None;
    }
    let dash = options.operands.first().is_some_and(|word| word.literal() == Some("-"));
    let action = match options.value("c") {
        Some(code) => Some(Action::Code(code.clone())),
        None if options.has("u") => Some(Action::run(&options.operands)),
        // What follows the user goes to the shell.
        None => shells::action(options.operands.get(usize::from(dash) + 1..).unwrap_or_default(), command.hidden_args),
    };
    let mut launch = Launch::of(Process::NewEnvironment, action);
    let odd_shell = options
        .value("s")
        .is_some_and(|shell| !shell.literal().and_then(|path| path.rsplit('/').next()).is_some_and(shells::is_shell));
    if options.unsure || odd_shell || options.operands.iter().any(Word::may_split) {
        launch.actions.push(Action::Unknown(UnknownKind::Options));
    }
    if dash || options.has("l") {
        launch.place = Place::Unknown;
    }
    Some(launch)
}

/// Linux takes `script -c code file`, and macOS `script file command...`.
fn script(command: &Command) -> Option<Launch> {
    let options = Options::parse(&command.args, SCRIPT);
    let leading = Options::parse_leading(&command.args, SCRIPT);
    let action = match (leading.operands.as_slice(), options.value("c")) {
        _ if leading.has_any("help version") => return None,
        _ if leading.unsure => Action::Unknown(UnknownKind::Options),
        ([_, words @ ..], _) if words.first().is_some_and(|word| !word.prefix().starts_with('-')) => Action::run(words),
        (_, Some(code)) => Action::Code(code.clone()),
        (_, None) => Action::Stdin,
    };
    Some(Launch::of(Process::Child, [action]))
}
