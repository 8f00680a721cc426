//! Takes the credentials out of a settings file, and leaves one that its tool still parses.
//!
//! Values are emptied, and names stay. A comment is treated like the rest, as old passwords are kept in comments.

use std::ops::Range;

/// How a file holds its settings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    /// Any text, in which only URLs count.
    Urls,
    /// Names with values: INI, TOML, YAML, JSON, Java's properties and netrc.
    Pairs,
    Xml,
    Git,
}

/// A name is a credential's if it has one of these, in any letter case.
const IN_NAMES: &[&str] = &["password", "passwd", "passphrase", "token", "secret", "authident", "authorization"];
const NAME_ENDS: &[&str] = &["pass", "pwd", "auth", "key", "header", "headers", "cookie", "credential", "credentials"];
/// These only point to a public key.
const PUBLIC_NAMES: &[&str] = &["signingkey", "gpgkey"];
/// How the tokens of the common forges and registries start.
const TOKEN_STARTS: &[&str] = &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "pypi-AgE"];
/// Tells a table or a list from a value such as `{cipher}…`.
const AFTER_BRACKET: [char; 7] = [' ', '\r', '\n', '"', '\'', '}', ']'];

impl Format {
    pub fn clean(self, bytes: &[u8]) -> Vec<u8> {
        // One letter for each byte, so that text in any encoding comes back as it was.
        let text: String = bytes.iter().copied().map(char::from).collect();
        let text = without(&text, in_urls(&text));
        let text = without(&text, tokens(&text));
        let found = match self {
            Self::Urls => Vec::new(),
            Self::Pairs => in_pairs(&text),
            Self::Xml => in_xml(&text),
            Self::Git => in_git(&text),
        };
        without(&text, found).chars().map(|letter| letter as u8).collect()
    }
}

type Parts = Vec<Range<usize>>;

fn without(text: &str, mut parts: Parts) -> String {
    parts.sort_unstable_by_key(|part| part.start);
    let (mut kept, mut at) = (String::with_capacity(text.len()), 0);
    for part in parts {
        kept.push_str(&text[at..part.start.max(at)]);
        at = at.max(part.end);
    }
    kept + &text[at..]
}

/// Where the first letter from `start` on is that `stops`, or the text's end.
fn until(text: &str, start: usize, stops: impl Fn(char) -> bool) -> usize {
    text[start..].find(stops).map_or(text.len(), |length| start + length)
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-' | '.')
}

fn names_a_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_listed = IN_NAMES.iter().any(|word| name.contains(word)) || NAME_ENDS.iter().any(|end| name.ends_with(end));
    is_listed && !PUBLIC_NAMES.contains(&name.as_str())
}

fn is_switch(value: &str) -> bool {
    ["true", "false", "yes", "no", "on", "off", "0", "1"].iter().any(|word| value.trim().eq_ignore_ascii_case(word))
}

/// The `wgetrc` that comes with wget has two of these as examples, and a line of prose that starts with "header".
fn is_public_header(name: &str, value: &str) -> bool {
    let is_public = ["From: ", "Accept-Language: ", "with your "].iter().any(|start| value.starts_with(start));
    name == "header" && is_public && !value.contains('\n')
}

/// Over HTTP the user's name goes too, as a token often stands in its place.
fn in_urls(text: &str) -> Parts {
    let ends_url = |letter: char| letter.is_ascii_whitespace() || matches!(letter, '"' | '<' | '>');
    let (mut found, mut end) = (Parts::new(), 0);
    for (at, _) in text.match_indices("://") {
        let start = at + "://".len();
        let host_end = until(text, start, |letter| letter == '/' || ends_url(letter));
        if let Some(length) = text[start..host_end].rfind('@') {
            if !text[..at].ends_with("ssh") && !is_only_an_account(&text[start..host_end]) {
                found.push(start..start + length + 1);
            } else if let Some(colon) = text[start..start + length].find(':') {
                found.push(start + colon..start + length);
            }
        }
        if at < end {
            continue;
        }
        end = until(text, host_end, |letter| ends_url(letter) || matches!(letter, '\'' | ',' | ']'));
        found.extend(in_path(&text[host_end..end]).into_iter().map(|part| host_end + part.start..host_end + part.end));
    }
    found
}

/// These forges put the account's name in the URL of every clone. Their tokens are longer.
fn is_only_an_account(login_and_host: &str) -> bool {
    const SHORTEST_TOKEN: usize = 32;
    login_and_host.split_once('@').is_some_and(|(login, host)| {
        ["bitbucket.org", "dev.azure.com"].contains(&host) && login.len() < SHORTEST_TOKEN && !login.contains(':')
    })
}

/// conda's `/t/TOKEN`, and the values in a query.
fn in_path(path: &str) -> Parts {
    const SHORTEST_TOKEN: usize = 12;
    let mut found = Parts::new();
    if let Some(at) = path.find("/t/") {
        let token = at..until(path, at + "/t/".len(), |letter| letter == '/');
        found.extend((token.len() >= "/t/".len() + SHORTEST_TOKEN).then_some(token));
    }
    for (at, _) in path.match_indices(['?', '&']) {
        let name_end = until(path, at + 1, |letter| !is_in_name(letter));
        if path[name_end..].starts_with('=') && names_a_credential(&path[at + 1..name_end]) {
            // The rest of a query with a credential is of no use.
            found.push(name_end + 1..path.len());
            break;
        }
    }
    found
}

fn tokens(text: &str) -> Parts {
    const SHORTEST: usize = 20;
    let mut found = Parts::new();
    for start in TOKEN_STARTS {
        let mut end = 0;
        while let Some(offset) = text[end..].find(start) {
            let at = end + offset;
            end = until(text, at, |letter| !is_in_name(letter));
            found.extend((end - at >= SHORTEST).then_some(at..end));
        }
    }
    found
}

/// The line that a scan has reached.
#[derive(Default)]
struct Line {
    indent: usize,
    /// The quote that is open.
    quote: Option<char>,
    /// Whether a word and a space have gone by.
    is_past_first_word: bool,
    has_name: bool,
}

fn in_pairs(text: &str) -> Parts {
    let (mut found, mut at, mut line) = (Parts::new(), 0, Line { indent: indent_at(text, 0), ..Line::default() });
    while let Some(letter) = text[at..].chars().next() {
        if is_in_name(letter) {
            let name = &text[at..until(text, at, |letter| !is_in_name(letter))];
            at += name.len();
            line.has_name |= name != "-";
            if let Some((value, next)) = value_after(text, name, at, &mut line) {
                let is_public = is_switch(&text[value.clone()]) || is_public_header(name, &text[value.clone()]);
                found.extend((!is_public).then_some(value));
                at = next;
            }
            continue;
        }
        at += letter.len_utf8();
        match letter {
            '\n' => line = Line { indent: indent_at(text, at), ..Line::default() },
            '"' | '\'' if line.quote == Some(letter) => line.quote = None,
            '"' | '\'' if line.quote.is_none() => line.quote = Some(letter),
            ' ' | '\t' => line.is_past_first_word = line.has_name,
            _ => {}
        }
    }
    found
}

fn indent_at(text: &str, start: usize) -> usize {
    until(text, start, |letter| !matches!(letter, ' ' | '\t')) - start
}

/// If `name`, which ends at `at`, is a credential's: its value, and where to go on.
fn value_after(text: &str, name: &str, at: usize, line: &mut Line) -> Option<(Range<usize>, usize)> {
    let is_proxy = name.to_ascii_lowercase().ends_with("proxy");
    let is_login = ["user", "proxy-user", "--user", "-u"].contains(&name) || name.starts_with("BUNDLE_");
    if !is_proxy && !is_login && !names_a_credential(name) {
        return None;
    }
    let is_quoted_name = line.quote.is_some_and(|quote| text[at..].starts_with(quote));
    let name_end = at + usize::from(is_quoted_name);
    let sign = name_end + indent_at(text, name_end);
    let is_first = !line.is_past_first_word;
    let start = match text[sign..].chars().next()? {
        '=' => sign + 1,
        // Not the colon before a port, or in `//host/:name`.
        ':' if is_quoted_name || text[sign + 1..].starts_with([' ', '\t', '\r', '\n']) => sign + 1,
        ':' if is_first && !text[..at - name.len()].ends_with('/') => sign + 1,
        _ if sign > name_end && (is_first || name == "password") => sign,
        _ => return None,
    };
    if is_quoted_name {
        line.quote = None;
    }
    let (value, next) = value_at(text, start + indent_at(text, start), line)?;
    if is_proxy {
        let length = text[value.clone()].rfind('@').map_or(0, |sign| sign + 1);
        return Some((value.start..value.start + length, next));
    }
    let is_kept = is_login && !names_a_credential(name) && !name.contains("__") && !text[value.clone()].contains(':');
    Some((if is_kept { next..next } else { value }, next))
}

fn value_at(text: &str, start: usize, line: &Line) -> Option<(Range<usize>, usize)> {
    let rest = &text[start..];
    if let Some(quote) = line.quote {
        let end = until(text, start, |letter| letter == quote || letter == '\n');
        return Some((start..end, end));
    }
    if let Some(quote) = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| rest.starts_with(quote)) {
        let (inside, mut end) = (start + quote.len(), start + quote.len());
        while end < text.len() && !text[end..].starts_with(quote) {
            let skipped = if quote.starts_with('"') && text[end..].starts_with('\\') { 2 } else { 1 };
            end += text[end..].chars().take(skipped).map(char::len_utf8).sum::<usize>();
        }
        return Some((inside..end, text.len().min(end + quote.len())));
    }
    // The names inside a table or a list speak for themselves.
    let opens_table = rest.strip_prefix(['{', '[']).is_some_and(|inside| inside.starts_with(AFTER_BRACKET));
    if opens_table {
        return None;
    }
    let mut end = end_of_line(text, start);
    let opens_block = matches!(text[start..end].trim().trim_end_matches(['-', '+']), "" | "|" | ">");
    while opens_block && end < text.len() && indent_at(text, end + 1) > line.indent {
        end = end_of_line(text, end + 1);
    }
    Some((start..end, end))
}

/// A backslash at the end of a line continues it.
fn end_of_line(text: &str, start: usize) -> usize {
    let mut end = until(text, start, |letter| letter == '\n');
    while end < text.len() && text[start..end].strip_suffix('\r').unwrap_or(&text[start..end]).ends_with('\\') {
        end = until(text, end + 1, |letter| letter == '\n');
    }
    end
}

/// The contents of elements, a `password` attribute, and NuGet's `<add key="Password" value="…"/>`.
fn in_xml(text: &str) -> Parts {
    let (mut found, mut at) = (Parts::new(), 0);
    while let Some(offset) = text[at..].find('<') {
        let start = at + offset + 1;
        at = until(text, start, |letter| matches!(letter, '<' | '>'));
        let tag = &text[start..at];
        let name = &tag[..until(tag, 0, |letter| !is_in_name(letter))];
        let attribute = |label: &str| {
            let value = start + tag.find(label)? + label.len();
            Some(value..until(&text[..at], value, |letter| letter == '"'))
        };
        if attribute(" key=\"").is_some_and(|key| names_a_credential(&text[key])) {
            found.extend(attribute(" value=\""));
        }
        found.extend(attribute(" password=\""));
        let has_contents = text[at..].starts_with('>') && !tag.ends_with('/');
        if has_contents && (names_a_credential(name) || name.eq_ignore_ascii_case("apikeys")) {
            let length = contents_length(&text[at + 1..], name);
            found.push(at + 1..at + 1 + length);
            at += 1 + length;
        }
    }
    found
}

/// A comment may only mention the element, and must keep its end.
fn contents_length(rest: &str, name: &str) -> usize {
    let (closing, mut has_comment) = (format!("</{name}"), false);
    for (at, _) in rest.match_indices(['<', '-']) {
        has_comment |= rest[at..].starts_with("<!--");
        if rest[at..].starts_with(&closing) || (!has_comment && rest[at..].starts_with("-->")) {
            return at;
        }
    }
    rest.len()
}

/// A value goes whole or not at all, as git refuses a file with an open quote.
fn in_git(text: &str) -> Parts {
    let (mut found, mut start, mut is_in_credential) = (Parts::new(), 0, false);
    while start < text.len() {
        let end = end_of_line(text, start);
        let mut entry = text[start..end].trim_start_matches([' ', '\t', '#', ';', '\u{ef}', '\u{bb}', '\u{bf}']);
        if let Some(header) = entry.strip_prefix('[') {
            is_in_credential =
                header.get(.."credential".len()).is_some_and(|name| name.eq_ignore_ascii_case("credential"));
            entry = header.split_once("\"]").or(header.split_once(']')).map_or("", |(_, rest)| rest);
        }
        if let Some((name, value)) = entry.split_once('=') {
            let (name, value_start) = (name.trim(), end - value.len());
            let is_command = value.trim().contains([' ', '\t']);
            let names_a_helper = name.eq_ignore_ascii_case("helper") && value.trim().chars().all(is_in_name);
            let is_proxy_login = name.eq_ignore_ascii_case("proxy") && value.contains('@');
            let is_credential = (is_in_credential && !names_a_helper)
                || (names_a_credential(name) && !value.trim_start().starts_with('!'))
                || is_proxy_login
                || (is_command && in_pairs(&value.replace(['"', '\\'], " ")).iter().any(|part| !part.is_empty()));
            found.extend((is_credential && !is_switch(value)).then_some(value_start..end));
        }
        start = end + 1;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::Format::{self, Git, Pairs, Urls, Xml};

    fn clean(format: Format, text: &str) -> String {
        String::from_utf8(format.clean(text.as_bytes())).unwrap()
    }

    #[rustfmt::skip]
    const CLEANED: &[(Format, &str, &str)] = &[
        (Urls, "pull https://me:p@ss@host/a@b: ok", "pull https://host/a@b: ok"),
        (Urls, "https://TOKEN@host ssh://git:pw@host/a", "https://host ssh://git@host/a"),
        (Urls, "https://me@bitbucket.org https://me:pw@dev.azure.com", "https://me@bitbucket.org https://dev.azure.com"),
        (Xml, "<user name=\"a\" password=\"x\"/>", "<user name=\"a\" password=\"\"/>"),
        (Urls, "https://c.org/t/ab-0123456789ab/main http://h/?a=1&token=x y", "https://c.org/main http://h/?a=1&token= y"),
        (Pairs, "//r.io/:_authToken=abc\n_auth = \"YQ==\"\nprefix=/é", "//r.io/:_authToken=\n_auth = \"\"\nprefix=/é"),
        (Pairs, "\"//r.io/:_authToken\" \"abc\"\n_password abc\n", "\"//r.io/:_authToken\" \"\"\n_password \n"),
        (Pairs, "r = { url = \"u\", token = \"a\\\"b\" }\nsecret = '''\na\n'''", "r = { url = \"u\", token = \"\" }\nsecret = ''''''"),
        (Pairs, "a:\n  password: |\n    x\n  b: 1\n", "a:\n  password: \n  b: 1\n"),
        (Pairs, "machine h login me password pw\n# old.password=a\\\n b\nc=d", "machine h login me password \n# old.password=\nc=d"),
        (Pairs, "{\"password\":\"a\",\"h\":[\"Authorization: Bearer x\"]}", "{\"password\":\"\",\"h\":[\"Authorization: \"]}"),
        (Pairs, "header = \"Bearer x\"\nheader = From: me\n", "header = \"\"\nheader = From: me\n"),
        (Pairs, "proxy = me:pw@h:80\nuser = me:pw\nBUNDLE_A__COM: \"t\"", "proxy = h:80\nuser = \nBUNDLE_A__COM: \"\""),
        (Xml, "<!-- a <password> --><id>a</id><password>x</password>", "<!-- a <password>--><id>a</id><password></password>"),
        (Xml, "<httpHeaders><value>x</value></httpHeaders>", "<httpHeaders></httpHeaders>"),
        (Xml, "<add key=\"ClearTextPassword\" value=\"x\"/>", "<add key=\"ClearTextPassword\" value=\"\"/>"),
        (Git, "[http] extraHeader = \"A: b\\\n c\"\n[sendemail]\n\tsmtpPass = x\n", "[http] extraHeader =\n[sendemail]\n\tsmtpPass =\n"),
        (Git, "[credential \"https://h\"]\nhelper = !echo x\nusername = y\n[a]\nb = c", "[credential \"https://h\"]\nhelper =\nusername =\n[a]\nb = c"),
        (Git, "[url \"https://t@h/\"]\ninsteadOf = h:\n[alias]\np = \"!TOKEN=x f\"", "[url \"https://h/\"]\ninsteadOf = h:\n[alias]\np ="),
        (Git, "[hub]\nlogin = ghp_0123456789abcdefghij\n", "[hub]\nlogin = \n"),
    ];

    #[test]
    fn credentials_go_and_the_rest_stays() {
        for (format, text, expected) in CLEANED {
            assert_eq!(clean(*format, text), *expected);
        }
    }

    #[test]
    fn settings_without_credentials_are_unchanged() {
        let git = "[remote \"o\"]\nurl = git@h:a/b\npushurl = ssh://git@h/a\nfetch = +refs/heads/token:refs/x\n\
                   [credential]\nhelper = store\nuseHttpPath = true\n[user]\nsigningKey = AB\n[alias]\nl = log --author=é\n";
        let pairs =
            "always-auth=true\ninit-author-name=a\nregistry=https://auth:80/@scope\nuser = true\nproxy=http://h\n";
        assert_eq!((clean(Git, git).as_str(), clean(Pairs, pairs).as_str()), (git, pairs));
    }

    #[test]
    fn a_file_that_is_cut_anywhere_is_still_cleaned() {
        for (_, text, _) in CLEANED {
            for (format, at) in
                [Urls, Pairs, Xml, Git].into_iter().flat_map(|format| (0..text.len()).map(move |at| (format, at)))
            {
                let (start, end) = text.as_bytes().split_at(at);
                assert!(format.clean(start).len() <= start.len() && format.clean(end).len() <= end.len());
            }
        }
    }
}
