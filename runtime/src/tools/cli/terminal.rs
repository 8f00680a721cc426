//! Output for people. A warning, an error or a question is one line, whatever it quotes.
//!
//! Colour goes only to a terminal, and not under `NO_COLOR`.

use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use unicode_width::UnicodeWidthStr;

use crate::base::{json, text};
use crate::model::Diagnostic;

pub const BOLD: Style = Style::new().bold();
pub const RED: Style = AnsiColor::Red.on_default().bold();

pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

pub const DECLINED: &str = "declined, so nothing was changed";

pub fn stdout() -> impl Write {
    anstream::stdout()
}

pub fn report(error: &(dyn std::error::Error + 'static)) {
    // Whoever closed the pipe, as `head` does, has all that they want.
    if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        let _ = writeln!(anstream::stderr(), "{RED}error{RED:#}: {}", text::visible(error.to_string().trim_end()));
    }
}

pub fn print_json(value: &impl serde::Serialize) -> io::Result<()> {
    writeln!(io::stdout(), "{}", json::terminal_safe(&serde_json::to_string_pretty(value)?))
}

/// "1 hook", "2 hooks".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Prints aligned columns. The first row is the heading.
pub fn table(out: &mut impl Write, rows: &[Vec<String>]) -> io::Result<()> {
    let columns = rows.first().map_or(0, Vec::len);
    let widest = |column: usize| rows.iter().map(|row| text::visible(&row[column]).width()).max();
    let widths: Vec<usize> = (0..columns).map(|column| widest(column).unwrap_or(0)).collect();
    for (index, row) in rows.iter().enumerate() {
        let style = if index == 0 { BOLD } else { Style::new() };
        writeln!(out, "{style}{}{style:#}", line(row, &widths))?;
    }
    Ok(())
}

/// One row, each cell padded to its width.
pub fn line(cells: &[String], widths: &[usize]) -> String {
    let mut line = String::new();
    for (cell, width) in cells.iter().zip(widths) {
        let cell = text::visible(cell);
        line += &cell;
        line += &" ".repeat(width.saturating_sub(cell.width()) + 2);
    }
    line.trim_end().to_owned()
}

/// Prints a diagnostic with its line of the file.
pub fn diagnostic(out: &mut impl Write, diagnostic: &Diagnostic) -> io::Result<()> {
    const LONGEST_QUOTED_LINE: usize = 2000;

    let location = &diagnostic.location;
    let (line, column) = location.line_and_column();
    let path = text::visible(&location.file().to_string_lossy()).into_owned();
    let source = location.line();
    // One for one, so that the marker stays under the right column.
    let is_shown = |c: char| c == '\t' || !text::is_unprintable(c);
    let quoted: String =
        (source.chars().take(LONGEST_QUOTED_LINE)).map(|c| if is_shown(c) { c } else { '?' }).collect();
    let offset = |chars: usize| quoted.char_indices().nth(chars).map_or(quoted.len(), |(at, _)| at);
    let marked = location.document.text.get(location.span.clone()).unwrap_or_default();
    let span = offset(column - 1)..offset(column - 1 + marked.chars().take(LONGEST_QUOTED_LINE).count());

    let level = if diagnostic.is_error { Level::ERROR } else { Level::WARNING };
    let title = level.primary_title(diagnostic.message.as_str());
    let group = if source.is_empty() || source.len() > LONGEST_QUOTED_LINE {
        title.element(Origin::path(path).line(line).char_column(column))
    } else {
        let snippet = Snippet::source(quoted.as_str()).line_start(line).path(path);
        title.element(snippet.annotation(AnnotationKind::Primary.span(span)))
    };
    let report = [group.element(Level::HELP.message(diagnostic.fix.as_str()))];
    writeln!(out, "{}\n", Renderer::styled().render(&report))
}

/// Prints the lines that differ, with their neighbours.
pub fn diff(out: &mut impl Write, old: &str, new: &str) -> io::Result<()> {
    let diff = similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(old, new);
    for hunk in diff.unified_diff().context_radius(6).iter_hunks() {
        for change in hunk.iter_changes() {
            let style = match change.tag() {
                similar::ChangeTag::Delete => AnsiColor::Red.on_default(),
                similar::ChangeTag::Insert => GREEN,
                similar::ChangeTag::Equal => Style::new(),
            };
            let line = change.value().trim_end_matches('\n').replace('\t', "    ");
            writeln!(out, "{style}{} {}{style:#}", change.tag(), text::visible(&line))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// Asks on the terminal, unless the matter is `settled`. Anything but a yes is an error.
pub fn confirm(question: &str, settled: bool, flags: &str) -> super::Result<()> {
    if settled {
        return Ok(());
    }
    require_person(flags)?;
    if ask(question)? { Ok(()) } else { Err(DECLINED.into()) }
}

/// Whether there is a terminal to ask on.
pub fn has_person() -> bool {
    io::stdin().is_terminal()
}

/// The error names the `flags` that take a person's place.
pub fn require_person(flags: &str) -> super::Result<()> {
    if has_person() {
        return Ok(());
    }
    Err(format!("there is no terminal to ask on, so nothing was changed; in a script, pass {flags}").into())
}

/// Whether the person at the terminal says yes.
pub fn ask(question: &str) -> io::Result<bool> {
    Ok(matches!(read_answer(question, "y/N")?.as_str(), "y" | "yes"))
}

/// What the person at the terminal types, in lower case.
pub fn read_answer(question: &str, choices: &str) -> io::Result<String> {
    write!(io::stderr(), "{} [{choices}] ", text::visible(question))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(answer.trim().to_lowercase())
}

/// A progress display on stderr, if that is a terminal.
pub fn progress(template: &str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are constants");
    let progress = ProgressBar::new(length).with_style(style);
    if !progress.is_hidden() {
        progress.enable_steady_tick(Duration::from_millis(100));
    }
    progress
}

/// Runs the work behind a spinner.
pub fn wait_for<T>(title: &str, work: impl Future<Output = T>) -> io::Result<T> {
    let spinner = progress("{spinner} {msg} ({elapsed})", 0).with_message(title.to_owned());
    let done = super::block_on(work);
    spinner.finish_and_clear();
    done
}

pub fn warn(message: &str) {
    let _ = writeln!(anstream::stderr(), "{YELLOW}warning{YELLOW:#}: {}", text::visible(message));
}
