//! A word after expansion: what is known of its value, and where the rest comes from.

use std::ops::Range;
use std::sync::Arc;

/// One argument, program name or redirection target. Cloning it is cheap.
///
/// A word as written may give several of these (`{a,b}`, or `$x` with a known value), which then
/// share their [`raw`](Self::raw) text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Word(Arc<Value>);

/// A line may have very many words, and most are only their text.
#[derive(Debug, PartialEq, Eq)]
struct Value {
    text: Box<str>,
    /// `None` if the word is written just as its text, and has no substitution.
    origin: Option<Arc<Origin>>,
    /// `None` if it is literal.
    marks: Option<Box<Marks>>,
}

/// What keeps a word's text from being its value.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Marks {
    /// Where in the text the first unknown part starts.
    pub unknown_at: Option<usize>,
    /// Where in the text the first active glob starts.
    pub glob_at: Option<usize>,
    pub splits: bool,
    /// The first unknown part, where more is known of it than its start.
    pub gap: Option<Gap>,
    /// Whether `find` or `xargs -I` puts a value into it.
    pub has_placeholder: bool,
}

/// An unknown part of a word.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Gap {
    pub source: GapSource,
    /// Where in the text it ends.
    pub end: usize,
    /// Where in the text the next unknown part starts.
    pub next_at: Option<usize>,
}

/// What fills an unknown part when the line runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum GapSource {
    /// The whole value of this variable.
    Variable(Arc<str>),
    /// The output of a command substitution.
    Output,
    /// An argument from `find` or `xargs -I`.
    Placeholder,
    Other,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin {
    pub raw: String,
    pub variables: Vec<String>,
    pub commands: Range<usize>,
}

impl Word {
    /// A word with exactly this value.
    pub fn new(text: &str) -> Self {
        Self::of(text.to_owned(), None, Marks::default())
    }

    pub(crate) fn of(text: String, origin: Option<Arc<Origin>>, marks: Marks) -> Self {
        let marks = (marks != Marks::default()).then(|| Box::new(marks));
        Self(Arc::new(Value { text: text.into(), origin, marks }))
    }

    fn marks(&self) -> &Marks {
        static NONE: Marks =
            Marks { unknown_at: None, glob_at: None, splits: false, gap: None, has_placeholder: false };
        self.0.marks.as_deref().unwrap_or(&NONE)
    }

    /// The word as written.
    pub fn raw(&self) -> &str {
        self.0.origin.as_ref().map_or(self.text(), |origin| &origin.raw)
    }

    /// The value after quote removal and known expansions, unless it depends on anything unknown
    /// or has an active glob.
    pub fn literal(&self) -> Option<&str> {
        self.pattern().filter(|_| self.marks().glob_at.is_none())
    }

    /// Like [`literal`](Self::literal), but active globs are allowed and left in.
    pub fn pattern(&self) -> Option<&str> {
        self.marks().unknown_at.is_none().then_some(self.text())
    }

    /// The value as far as it is known, with the unknown parts as written.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The value up to its first unknown part or active glob: `/tmp/` for `/tmp/$x`.
    ///
    /// What follows may hold `..`, so a prefix does not confine a path.
    pub fn prefix(&self) -> &str {
        let end = self.marks().unknown_at.into_iter().chain(self.marks().glob_at).min();
        end.and_then(|end| self.text().get(..end)).unwrap_or(self.text())
    }

    /// Whether the shell may turn it into no word or several: an unquoted unknown, `"$@"`, a glob.
    pub fn may_split(&self) -> bool {
        self.marks().splits || self.marks().glob_at.is_some()
    }

    /// The variables that it names, known or not, without those inside its command substitutions.
    pub fn variables(&self) -> &[String] {
        self.0.origin.as_ref().map_or(&[], |origin| &origin.variables)
    }

    /// The commands that its substitutions run, as indices into [`Script::commands`](crate::Script::commands).
    pub fn commands(&self) -> Range<usize> {
        self.0.origin.as_ref().map_or(0..0, |origin| origin.commands.clone())
    }

    /// The rest of the word after a known `prefix`, such as the path of `of=path`.
    pub fn strip_prefix(&self, prefix: &str) -> Option<Self> {
        let text = self.text().strip_prefix(prefix).filter(|_| self.prefix().len() >= prefix.len())?;
        let shift = |at: usize| at.saturating_sub(prefix.len());
        let mut marks = self.marks().clone();
        marks.unknown_at = marks.unknown_at.map(shift);
        marks.glob_at = marks.glob_at.map(shift);
        marks.gap = marks.gap.map(|gap| Gap { end: shift(gap.end), next_at: gap.next_at.map(shift), ..gap });
        let as_written = || Arc::new(Origin { raw: self.text().to_owned(), ..Origin::default() });
        Some(Self::of(text.to_owned(), Some(self.0.origin.clone().unwrap_or_else(as_written)), marks))
    }

    /// The word with its value unknown from the first `placeholder` on, as `find` and `xargs -I`
    /// make it.
    pub(crate) fn with_placeholder(&self, placeholder: &str) -> Self {
        let Some(at) = self.text().find(placeholder) else {
            return self.clone();
        };
        let mut marks = Marks { has_placeholder: true, ..self.marks().clone() };
        if marks.unknown_at.is_none_or(|earlier| at < earlier) {
            let end = at + placeholder.len();
            let repeated_at = self.text()[end..].find(placeholder).map(|offset| end + offset);
            let next_at = repeated_at.into_iter().chain(marks.unknown_at).min();
            marks.gap = Some(Gap { source: GapSource::Placeholder, end, next_at });
            marks.unknown_at = Some(at);
        } else if let Some(gap) = &mut marks.gap {
            gap.next_at = Some(gap.next_at.map_or(at, |next| next.min(at)));
        }
        Self::of(self.text().to_owned(), self.0.origin.clone(), marks)
    }

    pub(crate) fn has_placeholder(&self) -> bool {
        self.marks().has_placeholder
    }

    pub(crate) fn is_only_placeholder(&self) -> bool {
        matches!(self.leading_gap(), Some((GapSource::Placeholder, "", "")))
    }

    /// For a word that starts with an unknown part: what fills that, the known text after it, and all the rest.
    pub(crate) fn leading_gap(&self) -> Option<(&GapSource, &str, &str)> {
        let gap = self.marks().gap.as_ref().filter(|_| self.marks().unknown_at == Some(0))?;
        let next_at = gap.next_at.unwrap_or(self.text().len());
        Some((&gap.source, self.text().get(gap.end..next_at)?, self.text().get(next_at..)?))
    }

    /// Whether it is `<(...)` or `>(...)`, which names a pipe.
    pub(crate) fn is_process_substitution(&self) -> bool {
        self.raw().starts_with("<(") || self.raw().starts_with(">(")
    }

    /// The name of the program that it stands for, without its folder and without `.exe`, if that part is known.
    pub fn file_name(&self) -> Option<&str> {
        let name = self.text().rsplit('/').next()?;
        let has_unknown_part = self.pattern().is_none() && (name == self.text() || name.contains(['$', '`', ')', '}']));
        if name.is_empty() || has_unknown_part {
            return None;
        }
        Some(name.strip_suffix(".exe").unwrap_or(name))
    }

    /// The words joined by spaces, as `eval` and `echo` join them.
    pub(crate) fn join(words: &[Self]) -> Self {
        if let [word] = words {
            return word.clone();
        }
        let mut text = String::new();
        let mut marks = Marks::default();
        let mut commands = 0..0;
        for (index, word) in words.iter().enumerate() {
            if index > 0 {
                text.push(' ');
            }
            if word.literal().is_none() {
                marks.unknown_at.get_or_insert(text.len() + word.prefix().len());
            }
            text.push_str(word.text());
            if commands.is_empty() {
                commands = word.commands();
            } else if !word.commands().is_empty() {
                commands.end = word.commands().end;
            }
        }
        let origin =
            (!commands.is_empty()).then(|| Arc::new(Origin { raw: text.clone(), variables: Vec::new(), commands }));
        Self::of(text, origin, marks)
    }

    /// Whether it is the empty word, which stands in for the program of a bare redirection.
    pub(crate) fn is_empty(&self) -> bool {
        self.literal() == Some("")
    }
}
