//! Which lines a search prints, and of which files.
//!
//! The result of a call that fails cannot be redacted, so a search that meets a secret must be stopped beforehand.

use guard_common::{fits, is_glob};
use hookcell_sdk::shell::{Command, Location, Options, Stdin, Word};
use hookcell_sdk::{Value, serde_json};

use super::pattern::{Pattern, Syntax};
use super::{Judge, git, kinds};
use crate::scan::holds_any;

const SHARED: &str = "e|regexp= f|file= i|ignore-case v|invert-match w|word-regexp o|only-matching F|fixed-strings \
    m|max-count= A|after-context= B|before-context= C|context=";
const GREP: &str = "r|R|recursive|dereference-recursive d|directories= E|P|extended-regexp|perl-regexp include= \
    exclude|exclude-dir= z|null-data untracked no-index q|l|L|c|quiet|name-only|files-with-matches|count";
const RIPGREP: &str = "g|glob|iglob= t|type= T|type-not= r|replace= j= M|max-columns= d|max-depth= E= color= sort= \
    .|hidden u|unrestricted no-ignore|no-ignore-vcs S|smart-case passthru";

/// The types of ripgrep that take in a secret file.
const TYPES_OF_SECRETS: &[&str] = &["all", "sh", "json", "toml", "yaml", "config"];
/// A search for one of these is after a secret.
const TELLING_PATTERNS: &[&str] = &["secret", "password", "passwd", "token", "api_key", "apikey", "_key", "credential"];

/// Which files of a folder are searched.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Reach {
    /// None: it searches the files that it is given.
    #[default]
    Named,
    All,
    NotIgnored,
    Tracked,
}

#[derive(Default)]
#[allow(clippy::struct_excessive_bools, reason = "each is an option of its own")]
pub struct Search {
    /// `None` if it is not known in advance.
    pattern: Option<Pattern>,
    pub reach: Reach,
    skips_hidden: bool,
    /// Globs for the names of files, which count even for an ignored one.
    included: Vec<String>,
    excluded: Vec<String>,
    inverts: bool,
    prints_context: bool,
    prints_only_matches: bool,
    /// Where it searches, beyond what `effects` knows of.
    pub roots: Vec<Word>,
}

impl Search {
    pub fn of_command(command: &Command) -> Option<Self> {
        let name = command.likely_name()?;
        let git = git::running(command, &["grep"]);
        let (args, grammar) = match (name, &git) {
            ("grep" | "egrep" | "fgrep", _) => (&command.args, GREP),
            ("diff", _) => return Self::of_diff(command),
            ("rg", _) => (&command.args, RIPGREP),
            (_, Some(git)) => (&git.args, GREP),
            _ => return None,
        };
        let options = Options::parse(args, &format!("{SHARED} {grammar}"));
        let patterns_in_operands = usize::from(!options.has_any("e f"));
        let (patterns, paths) = options.operands.split_at_checked(patterns_in_operands)?;
        let syntax = match name {
            _ if name == "fgrep" || options.has("F") => Syntax::Fixed,
            "rg" | "egrep" => Syntax::Extended,
            _ if options.has("E") => Syntax::Extended,
            _ => Syntax::Basic,
        };
        let texts: Option<Vec<&str>> = patterns.iter().chain(options.values("e")).map(Word::pattern).collect();
        let pattern = texts.filter(|_| !options.has("f")).map(|texts| Pattern {
            text: texts.join("\n"),
            syntax,
            ignores_case: options.has_any("i S"),
            takes_words: options.has("w"),
        });
        let has_count = options.flags.iter().any(|flag| flag.name.parse::<u8>().is_ok());
        let mut search = Self {
            pattern,
            inverts: options.has("v"),
            prints_context: has_count || options.has_any("A B C z passthru"),
            prints_only_matches: options.has("o"),
            roots: paths.to_vec(),
            ..Self::default()
        };
        search.add_globs(options.values("include g").map(Word::text));
        search.excluded.extend(options.values("exclude").map(|glob| glob.text().to_owned()));
        match &git {
            Some(_) if options.has("q") => return None,
            Some(git) => search.reach_as_git(&options, &git::start_of(command, git)),
            None if name == "rg" => search.reach_as_ripgrep(&options, args),
            None if options.has("r") || options.value("d").is_some_and(|how| how.text() == "recurse") => {
                search.reach = Reach::All;
            }
            None => {}
        }
        let reads_its_input = name == "rg" && command.stdin != Stdin::Inherited;
        if search.reach != Reach::Named && search.roots.is_empty() && !command.hidden_args && !reads_its_input {
            search.roots.push(Word::new("."));
        }
        Some(search)
    }

    /// `diff -r` may print any line of any file in its folders.
    fn of_diff(command: &Command) -> Option<Self> {
        let options = Options::parse(&command.args, "r|recursive x|exclude= U= C= I= X=");
        let excluded = options.values("x").map(|glob| glob.text().to_owned()).collect();
        options.has("r").then(|| Self { reach: Reach::All, excluded, roots: options.operands, ..Self::default() })
    }

    fn reach_as_ripgrep(&mut self, options: &Options, args: &[Word]) {
        let unrestricted = options.flags.iter().filter(|flag| flag.name == "u").count();
        // The options list a letter that is repeated in one word only once.
        let is_doubled = args.iter().any(|arg| arg.text().starts_with('-') && arg.text().contains("uu"));
        self.skips_hidden = unrestricted < 2 && !is_doubled && !options.has(".");
        self.reach = if options.has_any("u no-ignore") { Reach::All } else { Reach::NotIgnored };
        if options.has("t") && !options.values("t").any(|kind| TYPES_OF_SECRETS.contains(&kind.text())) {
            self.reach = Reach::Named;
        }
    }

    fn reach_as_git(&mut self, options: &Options, start: &str) {
        self.reach = match (options.has("no-index"), options.has("untracked")) {
            (true, _) => Reach::All,
            (_, true) => Reach::NotIgnored,
            _ => Reach::Tracked,
        };
        for path in std::mem::take(&mut self.roots).iter().map(Word::text).filter(|path| *path != "HEAD") {
            match git::excluded_by(path) {
                Some(excluded) => self.excluded.push(excluded.to_owned()),
                None if is_glob(path) => self.add_globs([path]),
                None => self.roots.push(Word::new(&format!("{start}/{path}"))),
            }
        }
        if self.roots.is_empty() {
            self.roots.push(Word::new(start));
        }
    }

    /// The search of an agent's own tool, which is ripgrep or is like it.
    pub fn of_tool(arguments: &str) -> Self {
        let input: Value = serde_json::from_str(arguments).unwrap_or_default();
        let text = |keys: &[&str]| keys.iter().find_map(|key| input[key].as_str());
        let pattern = text(&["pattern", "regex", "query"]).map(|text| Pattern {
            text: text.to_owned(),
            syntax: Syntax::Extended,
            ignores_case: true,
            takes_words: false,
        });
        let has_other_type = text(&["type"]).is_some_and(|kind| !TYPES_OF_SECRETS.contains(&kind));
        let mut search = Self {
            pattern,
            reach: if has_other_type { Reach::Named } else { Reach::NotIgnored },
            prints_context: ["-A", "-B", "-C", "context", "before", "after"].iter().any(|key| !input[key].is_null()),
            ..Self::default()
        };
        search.add_globs(text(&["glob", "include", "include_pattern"]));
        search
    }

    fn add_globs<'a>(&mut self, globs: impl IntoIterator<Item = &'a str>) {
        for glob in globs {
            if let Some(excluded) = glob.strip_prefix('!') {
                self.excluded.push(excluded.to_owned());
                continue;
            }
            let name = glob.rsplit('/').next().unwrap_or(glob);
            match name.split_once('{').and_then(|(start, rest)| Some((start, rest.split_once('}')?))) {
                Some((start, (choices, end))) => {
                    self.included.extend(choices.split(',').map(|choice| [start, choice, end].concat()));
                }
                None => self.included.push(name.to_owned()),
            }
        }
    }

    /// A test that needs no look.
    pub fn may_meet_secret_files(&self) -> bool {
        self.reach != Reach::Named
            && (self.included.is_empty() || self.included.iter().any(|glob| kinds::may_match(glob)))
    }

    pub fn is_after_secrets(&self) -> bool {
        self.pattern.as_ref().is_some_and(|pattern| holds_any(pattern.text.as_bytes(), TELLING_PATTERNS))
    }

    pub fn has_known_pattern(&self) -> bool {
        self.pattern.is_some()
    }

    /// Whether its options let it into a file that lies below `root`.
    pub fn takes(&self, file: &Location, root: &Location) -> bool {
        let Some(names @ [.., name]) = file.below(root) else { return true };
        let is_hidden = self.skips_hidden && names.iter().any(|name| name.starts_with('.'));
        let is_included = self.included.iter().any(|glob| fits(glob, name));
        let is_excluded = self.excluded.iter().any(|pattern| kinds::is_in_pattern(pattern, names));
        !is_excluded && (is_included || (self.included.is_empty() && !is_hidden))
    }

    /// Whether git's view of a file keeps the search out of it.
    pub fn is_kept_from(&self, file: &Location, judge: &Judge<'_>) -> bool {
        match self.reach {
            Reach::NotIgnored if self.included.is_empty() => judge.is_ignored(file),
            Reach::Tracked => judge.ask_git(file, &["ls-files"]).is_some_and(|listed| listed.is_empty()),
            _ => false,
        }
    }

    pub fn may_print_secret(&self, file: &Location, judge: &Judge<'_>) -> bool {
        let Some(text) = judge.text_of(file) else { return true };
        let secrets = judge.secrets_in(file, &text);
        if secrets.is_empty() {
            return false;
        }
        let Some(end_of_match) = self.pattern.as_ref().and_then(Pattern::compile) else { return true };
        let is_selected = |line: &str| end_of_match(line).is_some() != self.inverts;
        if self.prints_context {
            return text.lines().any(is_selected);
        }
        let reaches_value = |line: &str| end_of_match(line) > Some(line.find(['=', ':']).map_or(0, |at| at + 1));
        secrets.iter().any(|line| if self.prints_only_matches { reaches_value(line) } else { is_selected(line) })
    }
}
