//! The HTTP proxy through which a confined command reaches its granted hosts. [`Hosts`] decides.
//!
//! A client must see what it would see without it. So a failure is never an answer that could pass for the server's,
//! and a connection that broke never ends cleanly. Each connection carries one tunnel or one request, and the client is
//! told so. Bodies pass as they are, which leaves their faults for the client to see.

mod head;
mod relay;

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::net::TcpListener;

use crate::Hosts;
use crate::view::Descriptors;

/// The variables that every confined program has set for it.
pub const VARIABLES: [&str; 6] = ["http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"];
/// Each holds two descriptors. Further connections wait their turn.
const AT_ONCE: usize = 128;
/// Between tries, when descriptors have run out.
const PAUSE: Duration = Duration::from_millis(10);

pub struct Proxy {
    listener: TcpListener,
    pub port: u16,
}

impl Proxy {
    pub async fn bind() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        Ok(Self { port: listener.local_addr()?.port(), listener })
    }

    /// What makes programs use it. They reach this machine's ports directly, and so get the kernel's own errors.
    pub fn variables(&self) -> impl Iterator<Item = (&'static str, String)> {
        let address = format!("http://127.0.0.1:{}", self.port);
        VARIABLES.into_iter().map(move |name| {
            let lists_exceptions = name.eq_ignore_ascii_case("no_proxy");
            (name, if lists_exceptions { "localhost,127.0.0.1".into() } else { address.clone() })
        })
    }

    /// Serves until it is dropped. Any process of the machine can connect, so `is_hook` must know the peer.
    pub async fn serve(&self, hosts: &Hosts, is_hook: impl Fn(SocketAddr) -> bool) -> std::convert::Infallible {
        let mut connections = FuturesUnordered::new();
        let mut waiting = None;
        loop {
            if let Some(client) = waiting.take() {
                let descriptors = Descriptors::take_spare(2);
                // A hook can always have one connection.
                if descriptors.is_some() || connections.is_empty() {
                    connections.push(async move {
                        relay::serve(client, hosts).await;
                        drop(descriptors);
                    });
                } else {
                    waiting = Some(client);
                }
            }
            tokio::select! {
                accepted = self.listener.accept(), if waiting.is_none() && connections.len() < AT_ONCE => match accepted {
                    Ok((client, peer)) => waiting = is_hook(peer).then_some(client),
                    Err(_) => tokio::time::sleep(PAUSE).await,
                },
                Some(()) = connections.next() => {}
                () = async { tokio::time::sleep(PAUSE).await }, if waiting.is_some() => {}
            }
        }
    }
}
