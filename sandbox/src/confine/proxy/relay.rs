//! One connection to the proxy, from its head to its end. Each direction ends by itself, as it would between the two
//! peers. If either breaks, both peers get a reset.

use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::net::tcp::{ReadHalf, WriteHalf};

use super::head::{self, Body, Request};
use crate::{Carries, Hosts, NetDenial, NetError};

/// Of a chunk's size with its extensions, or of a trailer.
const LINE_BYTES: u64 = 16 * 1024;

type Reader<'a> = BufReader<ReadHalf<'a>>;

/// The way to a server, which may stop reading and still answer.
struct Upload<'a> {
    to: WriteHalf<'a>,
    has_failed: bool,
    /// The kernel tells of a reset only once. If a write hears of it, reading ends as if all was well.
    was_reset: &'a AtomicBool,
}

pub async fn serve(mut client: TcpStream, hosts: &Hosts) {
    if relay(&mut client, hosts).await.is_err() {
        reset(&client);
    }
}

/// Takes effect when the socket is dropped.
fn reset(stream: &TcpStream) {
    let _ = rustix::net::sockopt::set_socket_linger(stream, Some(Duration::ZERO));
}

async fn relay(client: &mut TcpStream, hosts: &Hosts) -> io::Result<()> {
    client.set_nodelay(true)?;
    let (from_client, mut to_client) = client.split();
    let mut from_client = BufReader::new(from_client);
    let head = head::read(&mut from_client).await?;
    if head.is_empty() {
        return Ok(());
    }
    let request = Request::parse(&head).ok_or_else(|| io::Error::other(hosts.refuse_unread()))?;
    let refuse = |why| io::Error::other(hosts.refuse(request.authority.host(), request.port, why));
    let is_tunnel = request.body == Body::Tunnel;
    let carries = if is_tunnel { Carries::Bytes } else { Carries::PlainRequest };
    let mut link = match hosts.link(request.authority.host(), request.port, carries).await {
        Ok(link) if link.would_echo_credentials(&request.method) => return Err(refuse(NetDenial::Malformed)),
        Ok(link) => link,
        // Only these take a status for a failed connection. Any other would show it as the server's answer.
        Err(error) if is_tunnel || request.is_from_wget => {
            let status = if matches!(error, NetError::Refused(_)) { "403 Forbidden" } else { "502 Bad Gateway" };
            let answer = format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
            return to_client.write_all(answer.as_bytes()).await;
        }
        Err(error) => return Err(io::Error::other(error)),
    };
    if request.names_other_host {
        hosts.refuse(request.authority.host(), request.port, NetDenial::OtherHost);
    }
    link.stream.set_nodelay(true)?;
    if is_tunnel {
        to_client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n").await?;
    }
    let first = if is_tunnel { Vec::new() } else { request.passed_on(&link) };

    let (from_server, to_server) = link.stream.split();
    let (mut from_server, was_reset) = (BufReader::new(from_server), AtomicBool::new(false));
    let mut upload = Upload { to: to_server, has_failed: false, was_reset: &was_reset };
    let sending = async {
        upload.send(&first).await;
        match upload.send_body(&mut from_client, request.body).await {
            Err(error) if error.kind() == ErrorKind::InvalidData => return Err(refuse(NetDenial::Malformed)),
            sent => sent?,
        }
        // A further request may be for another host. The client is told to send it anew.
        tokio::io::copy_buf(&mut from_client, &mut tokio::io::sink()).await?;
        let _ = upload.to.shutdown().await;
        Ok(())
    };
    let receiving = async {
        let mut is_in_body = is_tunnel;
        while !is_in_body {
            let head = head::read(&mut from_server).await?;
            if head.is_empty() {
                break;
            }
            let (head, is_last) = head::answer_passed_on(&head).ok_or_else(|| refuse(NetDenial::BadAnswer))?;
            to_client.write_all(&head).await?;
            is_in_body = is_last;
        }
        tokio::io::copy_buf(&mut from_server, &mut to_client).await?;
        if was_reset.load(Ordering::Relaxed) {
            return Err(ErrorKind::ConnectionReset.into());
        }
        to_client.shutdown().await
    };
    let ended = tokio::try_join!(sending, receiving);
    ended.map(drop).inspect_err(|_| reset(&link.stream))
}

impl Upload<'_> {
    async fn send(&mut self, bytes: &[u8]) {
        if !self.has_failed
            && let Err(error) = self.to.write_all(bytes).await
        {
            self.has_failed = true;
            self.was_reset.store(error.kind() == ErrorKind::ConnectionReset, Ordering::Relaxed);
        }
    }

    /// A body that the client cuts short reaches the server cut short.
    async fn send_body(&mut self, from: &mut Reader<'_>, body: Body) -> io::Result<()> {
        match body {
            Body::Tunnel => self.send_bytes(from, u64::MAX).await,
            Body::Length(length) => self.send_bytes(from, length).await,
            Body::Chunked => self.send_chunks(from).await,
        }
    }

    async fn send_bytes(&mut self, from: &mut Reader<'_>, length: u64) -> io::Result<()> {
        let mut from = from.take(length);
        loop {
            let bytes = from.fill_buf().await?;
            let count = bytes.len();
            if count == 0 {
                return Ok(());
            }
            self.send(bytes).await;
            from.consume(count);
        }
    }

    /// Sizes are written anew, so that the next hop cannot read them differently.
    async fn send_chunks(&mut self, from: &mut Reader<'_>) -> io::Result<()> {
        loop {
            let Ok(httparse::Status::Complete((_, size))) = httparse::parse_chunk_size(&line(from).await?) else {
                return Err(ErrorKind::InvalidData.into());
            };
            self.send(format!("{size:x}\r\n").as_bytes()).await;
            if size == 0 {
                break;
            }
            self.send_bytes(from, size).await?;
            if line(from).await? != b"\r\n" {
                return Err(ErrorKind::InvalidData.into());
            }
            self.send(b"\r\n").await;
        }
        // Whoever decodes chunks may drop their trailers.
        while line(from).await? != b"\r\n" {}
        self.send(b"\r\n").await;
        Ok(())
    }
}

async fn line(from: &mut Reader<'_>) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    match from.take(LINE_BYTES).read_until(b'\n', &mut line).await? {
        0 => Err(ErrorKind::UnexpectedEof.into()),
        _ => Ok(line),
    }
}
