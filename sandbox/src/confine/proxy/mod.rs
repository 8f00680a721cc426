//! The HTTP proxy through which a confined command reaches its granted hosts. [`Hosts`] decides.
//!
//! It reads only the head of a connection's first request. After that it moves bytes to the one server that was judged.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use http::Uri;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::view::Descriptors;
use crate::{Hosts, NetError};

const HEAD_BYTES: usize = 64 * 1024;
/// Each holds two descriptors. Further connections wait their turn.
const AT_ONCE: usize = 16;

pub struct Proxy {
    listener: TcpListener,
    pub port: u16,
}

/// Where a request goes, and what the server gets first.
struct Head {
    host: String,
    port: u16,
    is_tunnel: bool,
    to_server: Vec<u8>,
}

impl Proxy {
    pub async fn bind() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        Ok(Self { port: listener.local_addr()?.port(), listener })
    }

    /// What makes programs use it.
    pub fn variables(&self) -> [(&'static str, String); 4] {
        ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"]
            .map(|name| (name, format!("http://127.0.0.1:{}", self.port)))
    }

    /// Serves until it is dropped. Any process of the machine can connect, so `is_hook` must know the peer.
    pub async fn serve(&self, hosts: &Hosts, is_hook: impl Fn(SocketAddr) -> bool) -> std::convert::Infallible {
        let mut connections = FuturesUnordered::new();
        loop {
            tokio::select! {
                accepted = self.listener.accept(), if connections.len() < AT_ONCE => match accepted {
                    Ok((client, peer)) if is_hook(peer) => {
                        // A hook can always have one connection.
                        let descriptors = Descriptors::take_spare(2);
                        if descriptors.is_some() || connections.is_empty() {
                            connections.push(relay(client, hosts, descriptors));
                        }
                    }
                    Ok(_) => {}
                    // As when descriptors have run out.
                    Err(_) => tokio::time::sleep(std::time::Duration::from_millis(10)).await,
                },
                // The hook sees how its connection ended.
                Some(_) = connections.next() => {}
            }
        }
    }
}

async fn relay(mut client: TcpStream, hosts: &Hosts, _held: Option<Descriptors>) -> io::Result<()> {
    let Some(head) = read_head(&mut client).await? else {
        return reject(client, "400 Bad Request", "this is not a request to a proxy").await;
    };
    let mut server = match hosts.connect(&head.host, head.port).await {
        Ok(server) => server,
        Err(error @ (NetError::LookUp(_) | NetError::Connect(_))) => {
            return reject(client, "502 Bad Gateway", error).await;
        }
        Err(error) => return reject(client, "403 Forbidden", error).await,
    };
    if head.is_tunnel {
        client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n").await?;
    }
    server.write_all(&head.to_server).await?;
    tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop)
}

async fn reject(mut client: TcpStream, status: &str, reason: impl ToString) -> io::Result<()> {
    let body = format!("hookcell: {}\n", reason.to_string());
    let answer = format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    client.write_all(answer.as_bytes()).await?;
    client.shutdown().await
}

async fn read_head(client: &mut TcpStream) -> io::Result<Option<Head>> {
    let mut bytes = Vec::with_capacity(4096);
    while bytes.len() < HEAD_BYTES && client.read_buf(&mut bytes).await? > 0 {
        let mut headers = [httparse::EMPTY_HEADER; 128];
        let mut request = httparse::Request::new(&mut headers);
        match request.parse(&bytes) {
            Ok(httparse::Status::Partial) => {}
            Ok(httparse::Status::Complete(length)) => return Ok(Head::of(&request, &bytes[length..])),
            Err(_) => break,
        }
    }
    Ok(None)
}

impl Head {
    /// `rest` is what the client has sent after the head.
    fn of(request: &httparse::Request<'_, '_>, rest: &[u8]) -> Option<Self> {
        let (method, uri) = (request.method?, request.path?.parse::<Uri>().ok()?);
        let authority = uri.authority().filter(|authority| !authority.as_str().contains('@'))?;
        let host = authority.host().to_owned();
        if method == "CONNECT" {
            return Some(Self { host, port: authority.port_u16()?, is_tunnel: true, to_server: rest.to_vec() });
        }
        if uri.scheme_str() != Some("http") {
            return None;
        }
        // The next request may be for another host, so it must come on a connection of its own.
        let path = uri.path_and_query().map_or("/", |path| path.as_str());
        let version = request.version?;
        let mut to_server =
            format!("{method} {path} HTTP/1.{version}\r\nHost: {authority}\r\nConnection: close\r\n").into_bytes();
        for header in request.headers.iter() {
            let name = header.name.to_ascii_lowercase();
            if !matches!(name.as_str(), "host" | "connection" | "keep-alive") && !name.starts_with("proxy-") {
                to_server.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
            }
        }
        to_server.extend([b"\r\n", rest].concat());
        Some(Self { host, port: authority.port_u16().unwrap_or(80), is_tunnel: false, to_server })
    }
}
