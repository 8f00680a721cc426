//! The pattern of a search, in each syntax that `grep` has.

#[derive(Clone, Copy)]
pub enum Syntax {
    Fixed,
    Basic,
    Extended,
}

// A component has no files to match, and is spared the engine.
#[cfg_attr(target_family = "wasm", expect(dead_code))]
pub struct Pattern {
    /// Each line is one choice.
    pub text: String,
    pub syntax: Syntax,
    pub ignores_case: bool,
    pub takes_words: bool,
}

impl Pattern {
    /// A function that gives the end of the last match in a line. `None` if the pattern cannot be read.
    #[cfg(not(target_family = "wasm"))]
    pub fn compile(&self) -> Option<impl Fn(&str) -> Option<usize> + use<>> {
        let choices = self.text.split('\n').map(|choice| match self.syntax {
            Syntax::Fixed => fancy_regex::escape(choice).into_owned(),
            Syntax::Basic => extended(choice),
            Syntax::Extended => choice.to_owned(),
        });
        let flags = if self.ignores_case { "i" } else { "" };
        let (before, after) = if self.takes_words { (r"(?<!\w)", r"(?!\w)") } else { ("", "") };
        let whole = format!("{before}(?{flags}:{}){after}", Vec::from_iter(choices).join("|"));
        let regex = fancy_regex::Regex::new(&whole).ok()?;
        // A match that is given up counts as one.
        Some(move |line: &str| regex.find_iter(line).map(|found| found.map_or(line.len(), |found| found.end())).max())
    }

    #[cfg(target_family = "wasm")]
    pub fn compile(&self) -> Option<fn(&str) -> Option<usize>> {
        None
    }
}

/// In a basic pattern, these signs are special only after a backslash.
#[cfg(not(target_family = "wasm"))]
fn extended(basic: &str) -> String {
    const SIGNS: &str = "(){}|+?";
    let (mut extended, mut letters) = (String::new(), basic.chars());
    while let Some(letter) = letters.next() {
        match (letter, letters.clone().next()) {
            ('\\', Some(escaped)) => {
                extended.extend((!SIGNS.contains(escaped)).then_some('\\').into_iter().chain(letters.next()));
            }
            _ => extended.extend(SIGNS.contains(letter).then_some('\\').into_iter().chain([letter])),
        }
    }
    extended
}
