//! The proxy of the user's own network, as the usual variables name it. It is asked only for what was granted, and its
//! credentials go to it alone: no error here quotes them.

use std::io;
use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use hookcell_protocol::HostGrant;
use http::uri::Authority;
use percent_encoding::percent_decode_str;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::{Carries, Link, authority};
use crate::{NetDenial, Variables};

/// Each also counts in upper case.
pub const VARIABLES: [&str; 4] = ["http_proxy", "https_proxy", "all_proxy", "no_proxy"];
const ANSWER_BYTES: usize = 64 * 1024;

pub struct Upstream {
    is_socks: bool,
    host: String,
    port: u16,
    /// A user and a password.
    credentials: Option<[Vec<u8>; 2]>,
}

impl Upstream {
    /// The proxy for this host, if it has one.
    pub fn to(host: &str, port: u16, carries: Carries, variables: &Variables) -> Result<Option<Self>, NetDenial> {
        let value = |name: &str| {
            let set = |name: &str| variables.get(name)?.to_str().map(str::trim).filter(|value| !value.is_empty());
            set(name).or_else(|| set(&name.to_uppercase()))
        };
        let is_plain = carries == Carries::PlainRequest || port == 80;
        let Some(url) = value(if is_plain { "http_proxy" } else { "https_proxy" }).or_else(|| value("all_proxy"))
        else {
            return Ok(None);
        };
        if value("no_proxy").unwrap_or_default().split([',', ' ']).any(|entry| exempts(entry, host, port)) {
            return Ok(None);
        }
        Self::parse(url).map(Some).ok_or(NetDenial::Upstream)
    }

    fn parse(url: &str) -> Option<Self> {
        let (scheme, rest) = url.split_once("://").unwrap_or(("http", url));
        let is_socks = match scheme.to_ascii_lowercase().as_str() {
            "http" => false,
            "socks" | "socks5" | "socks5h" => true,
            _ => return None,
        };
        let (user, place) = rest.rsplit_once('@').map_or((None, rest), |(user, place)| (Some(user), place));
        let credentials = user.map(|user| {
            let parts: [&str; 2] = user.split_once(':').unwrap_or((user, "")).into();
            parts.map(|part| percent_decode_str(part).collect())
        });
        let place: Authority = place.split('/').next()?.parse().ok()?;
        let port = place.port_u16().unwrap_or(if is_socks { 1080 } else { 80 });
        Some(Self { is_socks, host: HostGrant::normal_host(place.host()), port, credentials })
    }

    pub async fn connect(&self, host: &str, port: u16, carries: Carries) -> io::Result<Link> {
        super::prepare_name_service();
        let mut stream = TcpStream::connect((self.host.as_str(), self.port)).await?;
        if self.is_socks {
            self.ask_socks(&mut stream, host, port).await?;
        } else if carries == Carries::PlainRequest {
            // Many proxies tunnel only to port 443.
            return Ok(Link { stream, is_to_proxy: true, authorization: self.authorization() });
        } else {
            self.ask_for_tunnel(&mut stream, &authority(host, port)).await?;
        }
        Ok(Link::to_server(stream))
    }

    fn authorization(&self) -> Option<String> {
        Some(format!("Basic {}", BASE64_STANDARD.encode(self.credentials.as_ref()?.join(&b':'))))
    }

    async fn ask_for_tunnel(&self, stream: &mut TcpStream, to: &str) -> io::Result<()> {
        let credentials = self.authorization().map(|value| format!("Proxy-Authorization: {value}\r\n"));
        let request = format!("CONNECT {to} HTTP/1.1\r\nHost: {to}\r\n{}\r\n", credentials.unwrap_or_default());
        stream.write_all(request.as_bytes()).await?;
        // Byte by byte, as all that follows is the server's.
        let mut answer = Vec::new();
        while !answer.ends_with(b"\n\r\n") && !answer.ends_with(b"\n\n") && answer.len() < ANSWER_BYTES {
            answer.push(stream.read_u8().await?);
        }
        let mut headers = [httparse::EMPTY_HEADER; 128];
        let mut response = httparse::Response::new(&mut headers);
        match response.parse(&answer).ok().and(response.code) {
            Some(200..300) => Ok(()),
            Some(status) => Err(io::Error::other(format!("your network's proxy answered {status}"))),
            None => Err(io::Error::other("your network's proxy did not answer in HTTP")),
        }
    }

    /// RFC 1928, with the passwords of RFC 1929.
    async fn ask_socks(&self, stream: &mut TcpStream, host: &str, port: u16) -> io::Result<()> {
        let refused = || io::Error::other("your network's SOCKS proxy refused");
        let counted = |bytes: &[u8]| match u8::try_from(bytes.len()) {
            Ok(length) => Ok([&[length], bytes].concat()),
            Err(_) => Err(refused()),
        };
        stream.write_all(if self.credentials.is_some() { &[5, 2, 0, 2] } else { &[5, 1, 0] }).await?;
        match (stream.read_u16().await?.to_be_bytes(), &self.credentials) {
            ([5, 0], _) => {}
            ([5, 2], Some([user, password])) => {
                stream.write_all(&[vec![1], counted(user)?, counted(password)?].concat()).await?;
                let [_, 0] = stream.read_u16().await?.to_be_bytes() else { return Err(refused()) };
            }
            _ => return Err(refused()),
        }
        let (kind, address) = match host.parse() {
            Ok(IpAddr::V4(address)) => (1, address.octets().to_vec()),
            Ok(IpAddr::V6(address)) => (4, address.octets().to_vec()),
            Err(_) => (3, counted(host.as_bytes())?),
        };
        stream.write_all(&[&[5, 1, 0, kind], &address[..], &port.to_be_bytes()].concat()).await?;
        let own_address = match stream.read_u32().await?.to_be_bytes() {
            [5, 0, _, 1] => 4,
            [5, 0, _, 4] => 16,
            [5, 0, _, 3] => usize::from(stream.read_u8().await?),
            _ => return Err(refused()),
        };
        stream.read_exact(&mut vec![0; own_address + 2]).await.map(drop)
    }
}

/// Whether an entry of `no_proxy` stands for this host. A name covers those under it, and any port unless it has one.
fn exempts(entry: &str, host: &str, port: u16) -> bool {
    let name = entry.trim_start_matches("*.").trim_start_matches('.');
    if entry == "*" || HostGrant::normal_host(name) == host {
        return true;
    }
    if let Ok(address) = host.parse() {
        return HostGrant::parse(name).is_ok_and(|listed| listed.opens(address, port));
    }
    let name = HostGrant::normal_host(name.strip_suffix(&format!(":{port}")).unwrap_or(name));
    host == name || host.ends_with(&format!(".{name}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_proxy_is_read_as_clients_read_it() {
        for (entry, host, expected) in [
            ("*", "a.test", true),
            ("", "a.test", false),
            ("A.test", "a.test", true),
            (".a.test", "b.a.test", true),
            ("*.a.test", "b.a.test", true),
            ("a.test", "ba.test", false),
            ("a.test:443", "b.a.test", true),
            ("a.test:80", "a.test", false),
            ("10.0.0.0/8", "10.1.2.3", true),
            ("2.3", "10.1.2.3", false),
            ("fd00::1", "fd00::1", true),
        ] {
            assert_eq!(super::exempts(entry, host, 443), expected, "{entry} on {host}");
        }
    }
}
