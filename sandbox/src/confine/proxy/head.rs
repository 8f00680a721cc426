//! The heads of requests and answers, as RFC 9112 has a proxy pass them on.
//!
//! The next hop may be another proxy, which would obey a second request. So a request whose length could be read in two
//! ways is refused.

use std::collections::HashSet;
use std::io;

use hookcell_protocol::HostGrant;
use http::uri::Authority;
use httparse::Header;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use crate::Link;

const HEAD_BYTES: u64 = 256 * 1024;
const HOP_BY_HOP: [&str; 4] = ["connection", "keep-alive", "te", "upgrade"];
/// Bodies pass as they are, so these stay whatever `Connection` lists.
const FRAMING: [&str; 2] = ["content-length", "transfer-encoding"];

pub struct Request {
    pub method: String,
    pub authority: Authority,
    pub port: u16,
    pub body: Body,
    /// wget tries a broken connection again for minutes, and fails at once on an error's status.
    pub is_from_wget: bool,
    /// Its own `Host` is replaced, so the server may answer for another site than was meant.
    pub names_other_host: bool,
    /// The path and the query. Either may be missing.
    target: String,
    minor_version: u8,
    fields: Vec<u8>,
}

/// What follows a request's head.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Body {
    Tunnel,
    Length(u64),
    Chunked,
}

/// Up to an empty line, the limit, or the end of the stream.
pub async fn read(from: impl AsyncBufRead + Unpin) -> io::Result<Vec<u8>> {
    let (mut from, mut head) = (from.take(HEAD_BYTES), Vec::new());
    while from.read_until(b'\n', &mut head).await? > 0 && !head.ends_with(b"\n\r\n") && !head.ends_with(b"\n\n") {}
    Ok(head)
}

impl Request {
    pub fn parse(head: &[u8]) -> Option<Self> {
        let mut headers = room_for_headers(head);
        let mut request = httparse::Request::new(&mut headers);
        request.parse(head).ok().filter(httparse::Status::is_complete)?;
        let (method, url, minor_version) = (request.method?, request.path?, request.version?);
        let (authority, target, body) = if method == "CONNECT" {
            (url, "", Body::Tunnel)
        } else {
            let (_, rest) = url.split_once("://").filter(|(scheme, _)| scheme.eq_ignore_ascii_case("http"))?;
            let rest = rest.split('#').next()?;
            let (authority, target) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
            (authority, target, body_of(request.headers, minor_version)?)
        };
        let authority = authority.parse::<Authority>().ok().filter(|authority| !authority.as_str().contains('@'))?;
        let port = match authority.as_str().strip_prefix(authority.host())? {
            "" | ":" if body != Body::Tunnel => 80,
            _ => authority.port_u16()?,
        };
        let host = HostGrant::normal_host(authority.host());
        let is_same_host =
            |value: &[u8]| Authority::try_from(value).is_ok_and(|named| HostGrant::normal_host(named.host()) == host);
        let names_other_host = body != Body::Tunnel && !values(request.headers, "host").all(is_same_host);
        Some(Self {
            method: method.into(),
            authority,
            port,
            body,
            is_from_wget: values(request.headers, "user-agent").any(|agent| agent.starts_with(b"Wget")),
            names_other_host,
            target: target.into(),
            minor_version,
            fields: end_to_end(request.headers),
        })
    }

    /// The head that the other end of `link` gets.
    pub fn passed_on(&self, link: &Link) -> Vec<u8> {
        let Self { method, authority, target, minor_version, fields, .. } = self;
        let slash = if target.starts_with('/') { "" } else { "/" };
        let target = if link.is_to_proxy {
            format!("http://{authority}{slash}{target}")
        } else if target.is_empty() && method == "OPTIONS" {
            "*".into()
        } else {
            format!("{slash}{target}")
        };
        let mut start = format!("{method} {target} HTTP/1.{minor_version}\r\nHost: {authority}\r\n");
        if let Some(value) = &link.authorization {
            start.extend(["Proxy-Authorization: ", value, "\r\n"]);
        }
        [start.as_bytes(), fields, b"Connection: close\r\n\r\n"].concat()
    }
}

fn body_of(headers: &[Header<'_>], minor_version: u8) -> Option<Body> {
    let [lengths, codings] = FRAMING.map(|name| values(headers, name).collect::<Vec<_>>());
    match (&lengths[..], &codings[..]) {
        ([], []) => Some(Body::Length(0)),
        ([length], []) if length.iter().all(u8::is_ascii_digit) => {
            str::from_utf8(length).ok()?.parse().ok().map(Body::Length)
        }
        ([], [coding]) if coding.eq_ignore_ascii_case(b"chunked") && minor_version == 1 => Some(Body::Chunked),
        _ => None,
    }
}

/// The head that the client gets, and whether it is the last: any number of 1xx can come first.
pub fn answer_passed_on(head: &[u8]) -> Option<(Vec<u8>, bool)> {
    let mut headers = room_for_headers(head);
    let mut answer = httparse::Response::new(&mut headers);
    let mut lenient = httparse::ParserConfig::default();
    lenient.allow_spaces_after_header_name_in_responses(true).allow_obsolete_multiline_headers_in_responses(true);
    lenient.allow_multiple_spaces_in_response_status_delimiters(true).ignore_invalid_headers_in_responses(true);
    lenient.parse_response(&mut answer, head).ok().filter(httparse::Status::is_complete)?;
    let is_last = answer.code? >= 200;
    let status_line = head.trim_ascii_start().split_inclusive(|byte| *byte == b'\n').next()?;
    let end: &[u8] = if is_last { b"Connection: close\r\n\r\n" } else { b"\r\n" };
    Some(([status_line, &end_to_end(answer.headers), end].concat(), is_last))
}

fn room_for_headers<'a>(head: &[u8]) -> Vec<Header<'a>> {
    vec![httparse::EMPTY_HEADER; memchr::memchr_iter(b'\n', head).count()]
}

fn values<'a>(headers: &[Header<'a>], name: &str) -> impl Iterator<Item = &'a [u8]> {
    headers.iter().filter(move |header| header.name.eq_ignore_ascii_case(name)).map(|header| header.value)
}

/// The lines of the fields that are not meant for the proxy alone.
fn end_to_end(headers: &[Header<'_>]) -> Vec<u8> {
    let options = values(headers, "connection").flat_map(|value| value.split(|byte| *byte == b','));
    let listed: HashSet<Vec<u8>> = options.map(|option| option.trim_ascii().to_ascii_lowercase()).collect();
    let mut lines = Vec::new();
    for header in headers {
        let name = header.name.to_ascii_lowercase();
        let is_listed = listed.contains(name.as_bytes()) && !FRAMING.contains(&name.as_str());
        if !is_listed && !HOP_BY_HOP.contains(&name.as_str()) && !name.starts_with("proxy-") && name != "host" {
            // A folded value becomes one line.
            let value = header.value.iter().map(|byte| if b"\r\n".contains(byte) { b' ' } else { *byte });
            lines.extend(header.name.bytes().chain(*b": ").chain(value).chain(*b"\r\n"));
        }
    }
    lines
}
