//! One entry of `net`.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr};

use crate::GrantError;

/// A host, all that lie under one, or a range of addresses, and the ports to reach it on.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct HostGrant {
    /// In lower case. An IPv6 address has no brackets.
    host: String,
    /// `*.host`, which does not cover `host` itself.
    is_wildcard: bool,
    /// For a range, how many of the address's first bits count.
    prefix: Option<u32>,
    port: Option<u16>,
}

impl HostGrant {
    /// Reads `host`, `*.host`, `host:port`, `[address]:port`, `address/bits` or `address/bits:port`.
    pub fn parse(text: &str) -> Result<Self, GrantError> {
        let bad = || GrantError::Host(text.to_owned());
        if let Some((address, rest)) = text.split_once('/') {
            return Self::parse_range(address, rest).ok_or_else(bad);
        }
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !text.ends_with(']') => {
                (host, Some(port.parse().ok().filter(|port| *port > 0).ok_or_else(bad)?))
            }
            _ => (text, None),
        };
        if let Some(address) = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            let address: Ipv6Addr = address.parse().map_err(|_| bad())?;
            return Ok(Self { host: address.to_string(), is_wildcard: false, prefix: None, port });
        }
        let is_wildcard = host.starts_with("*.");
        let host = Self::normal_host(host.strip_prefix("*.").unwrap_or(host));
        if !is_name(&host) || (is_wildcard && host.parse::<IpAddr>().is_ok()) {
            return Err(bad());
        }
        if host == "localhost" && !is_wildcard && port.is_none() {
            return Err(GrantError::LocalhostPort);
        }
        Ok(Self { host, is_wildcard, prefix: None, port })
    }

    /// The address must be the range's first, or a slip of the hand could open more than was meant.
    fn parse_range(address: &str, rest: &str) -> Option<Self> {
        let host = Self::normal_host(address);
        let (bits, width) = bits_of(host.parse().ok()?);
        let (prefix, port) = match rest.split_once(':') {
            Some((prefix, port)) => (prefix, Some(port.parse().ok().filter(|port| *port > 0)?)),
            None => (rest, None),
        };
        let prefix: u32 = prefix.parse().ok()?;
        let is_first = bits.trailing_zeros() >= width.checked_sub(prefix)?;
        is_first.then_some(Self { host, is_wildcard: false, prefix: (prefix < width).then_some(prefix), port })
    }

    /// A host as grants hold it: in lower case, and without brackets or a final dot.
    pub fn normal_host(host: &str) -> String {
        let host = host.trim_start_matches('[').trim_end_matches(']');
        match host.parse::<IpAddr>() {
            Ok(address) => address.to_string(),
            Err(_) => host.strip_suffix('.').unwrap_or(host).to_ascii_lowercase(),
        }
    }

    /// The narrowest grant of this host and port. `host` is [normal](Self::normal_host).
    pub fn of(host: &str, port: u16) -> Self {
        let is_usual = matches!(port, 80 | 443) && host != "localhost";
        Self { host: host.to_owned(), is_wildcard: false, prefix: None, port: if is_usual { None } else { Some(port) } }
    }

    /// `host` is [normal](Self::normal_host).
    pub fn covers(&self, host: &str, port: u16) -> bool {
        let has_port = self.port.map_or(matches!(port, 80 | 443), |granted| granted == port);
        let has_host = if self.is_wildcard {
            let is_under = host.strip_suffix(&self.host).is_some_and(|start| start.ends_with('.'));
            is_under && is_name(host) && host.parse::<IpAddr>().is_err()
        } else if self.is_range() {
            host.parse().is_ok_and(|address| self.opens(address, port))
        } else {
            host == self.host || (self.host == "localhost" && matches!(host, "127.0.0.1" | "::1"))
        };
        has_host && has_port
    }

    /// Whether this is a range of several addresses.
    pub fn is_range(&self) -> bool {
        self.prefix.is_some()
    }

    /// Whether this is the address, or a range that holds it, and names no other port.
    pub fn opens(&self, address: IpAddr, port: u16) -> bool {
        let Ok(own) = self.host.parse() else { return self.covers(&address.to_string(), port) };
        let ((own, width), (other, other_width)) = (bits_of(own), bits_of(address));
        let differing = (own ^ other).checked_shr(width - self.prefix.unwrap_or(width)).unwrap_or(0);
        width == other_width && differing == 0 && self.port.is_none_or(|granted| granted == port)
    }

    /// The port, if this grants one on the machine itself.
    pub fn local_port(&self) -> Option<u16> {
        self.port.filter(|_| {
            !self.is_wildcard && !self.is_range() && matches!(self.host.as_str(), "localhost" | "127.0.0.1")
        })
    }
}

fn is_name(host: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    host.split('.').all(|label| !label.is_empty() && label.bytes().all(is_allowed))
}

/// An address as a number, and how many bits it has.
fn bits_of(address: IpAddr) -> (u128, u32) {
    match address {
        IpAddr::V4(address) => (address.to_bits().into(), 32),
        IpAddr::V6(address) => (address.to_bits(), 128),
    }
}

impl fmt::Display for HostGrant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.host {
            host if self.is_wildcard => write!(f, "*.{host}")?,
            address if address.contains(':') => write!(f, "[{address}]")?,
            host => f.write_str(host)?,
        }
        if let Some(prefix) = self.prefix {
            write!(f, "/{prefix}")?;
        }
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grant_covers_what_it_names_and_no_more() {
        for (grant, host, port, expected) in [
            ("API.example.com.", "api.example.com", 443, true),
            ("example.com", "example.com", 80, true),
            ("example.com", "example.com", 22, false),
            ("example.com", "a.example.com", 443, false),
            ("example.com:8443", "example.com", 8443, true),
            ("example.com:8443", "example.com", 443, false),
            ("*.example.com", "a.b.example.com", 443, true),
            ("*.example.com", "example.com", 443, false),
            ("*.example.com", "badexample.com", 443, false),
            ("*.0.1", "127.0.0.1", 80, false),
            ("localhost:3000", "127.0.0.1", 3000, true),
            ("localhost:3000", "127.0.0.2", 3000, false),
            ("[2001:DB8:0::1]", "[2001:db8::1]", 443, true),
            ("*.example.com", "a.test%2f.example.com", 443, false),
            ("10.0.0.0/8", "10.255.0.1", 443, true),
            ("10.0.0.0/8", "11.0.0.1", 443, false),
            ("10.0.0.0/8", "10.0.0.1", 22, false),
            ("10.0.0.0/8:22", "10.0.0.1", 22, true),
            ("[fd00::]/8:22", "fd12::1", 22, true),
            ("::/0", "10.0.0.1", 443, false),
        ] {
            let parsed = HostGrant::parse(grant).unwrap();
            assert_eq!(HostGrant::parse(&parsed.to_string()).unwrap(), parsed);
            let covers = HostGrant::parse(grant).unwrap().covers(&HostGrant::normal_host(host), port);
            assert_eq!(covers, expected, "{grant} on {host}:{port}");
        }
    }

    #[test]
    fn what_is_no_host_is_refused() {
        for text in
            ["", "*", "a.*", "https://a.com", "a.com/b", "a:0", "a:99999", "me@a.com", "localhost", "::1", "bücher.de"]
        {
            assert!(HostGrant::parse(text).is_err(), "{text}");
        }
        for range in ["10.0.0.1/8", "10.0.0.0/33", "10.0.0.0/", "10.0.0.0/8:0", "a.com/8", "10/8"] {
            assert!(HostGrant::parse(range).is_err(), "{range}");
        }
    }
}
