//! Which hosts one call may reach. The proxy of commands and the HTTP of components both connect through this.
//!
//! A name is looked up only once it is known to be granted, as a look-up carries data too. The connection goes to the
//! very address that was judged, so a second answer from DNS cannot lead it anywhere else. Only the proxy of the user's
//! own network, which is trusted, looks names up for itself.

mod address;
pub(crate) mod authorities;
pub(crate) mod upstream;

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

use hookcell_protocol::{Capabilities, Grant, HostGrant};
use tokio::net::TcpStream;

use self::address::Zone;
pub(crate) use self::address::is_granted;
use self::upstream::Upstream;
use crate::refusal::NAME_CHARS;
use crate::{NetDenial, Refusal, Refusals, Variables, text};

/// Behind a proxy, the machine's own DNS may never answer.
const LOOK_UP_BESIDE_PROXY: Duration = Duration::from_millis(300);

/// The hosts that one call is granted.
pub struct Hosts {
    granted: Vec<HostGrant>,
    /// They name the proxy and the certificate authorities of the user's network.
    variables: Variables,
    refusals: Refusals,
}

/// What a connection is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Carries {
    /// One HTTP request without TLS.
    PlainRequest,
    /// Any bytes, such as TLS.
    Bytes,
}

/// A connection that leads to a granted host.
pub struct Link {
    /// Its socket.
    pub stream: TcpStream,
    /// The other end is a proxy. It must get one request, for the host that was judged, with the whole URL.
    pub is_to_proxy: bool,
    /// That request's `Proxy-Authorization`, which the hook must never see.
    pub authorization: Option<String>,
}

impl Link {
    fn to_server(stream: TcpStream) -> Self {
        Self { stream, is_to_proxy: false, authorization: None }
    }

    /// Whether the answer to this method could quote the proxy's credentials.
    pub fn would_echo_credentials(&self, method: &str) -> bool {
        self.authorization.is_some() && ["TRACE", "TRACK"].iter().any(|echo| method.eq_ignore_ascii_case(echo))
    }
}

/// Why there is no connection.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each message says it")]
pub enum NetError {
    #[error(transparent)]
    Refused(NetDenial),
    #[error("its name cannot be looked up: {0}")]
    LookUp(io::Error),
    #[error("cannot connect to it: {0}")]
    Connect(io::Error),
}

impl Hosts {
    /// Those of the `net` grant, reached directly.
    pub fn of(capabilities: &Capabilities, refusals: &Refusals) -> Self {
        let hosts = capabilities.grants().iter().filter_map(|grant| match grant {
            Grant::Net(host) => Some(host.clone()),
            _ => None,
        });
        Self { granted: hosts.collect(), variables: Variables::new([("", ""); 0]), refusals: refusals.clone() }
    }

    /// The same hosts, with the proxy and the certificate authorities that these variables name.
    #[must_use]
    pub fn on_network(self, variables: &Variables) -> Self {
        Self { variables: variables.clone(), ..self }
    }

    /// The certificates of those authorities, as PEM.
    pub fn authorities(&self) -> String {
        authorities::all(&self.variables)
    }

    pub(crate) fn grants_nothing(&self) -> bool {
        self.granted.is_empty()
    }

    pub(crate) fn granted(&self) -> &[HostGrant] {
        &self.granted
    }

    /// Connects for [any bytes](Carries::Bytes), if the host is granted.
    pub async fn connect(&self, host: &str, port: u16) -> Result<TcpStream, NetError> {
        Ok(self.link(host, port, Carries::Bytes).await?.stream)
    }

    /// Connects, if the host is granted.
    pub async fn link(&self, host: &str, port: u16, carries: Carries) -> Result<Link, NetError> {
        let host = HostGrant::normal_host(host);
        if !is_granted(&self.granted, &host, port) {
            return Err(self.refuse(&host, port, NetDenial::NotGranted));
        }
        let is_local = host == "localhost" || address::is_closed(&host);
        let upstream = if is_local { Ok(None) } else { Upstream::to(&host, port, carries, &self.variables) };
        if let Some(upstream) = upstream.map_err(|why| self.refuse(&host, port, why))? {
            let found = tokio::time::timeout(LOOK_UP_BESIDE_PROXY, self.addresses(&host, port)).await;
            if let Ok(Ok((_, Some(closed)))) = found {
                return Err(self.refuse_address(&host, closed));
            }
            return upstream.connect(&host, port, carries).await.map_err(NetError::Connect);
        }
        let (open, closed) = self.addresses(&host, port).await.map_err(NetError::LookUp)?;
        match (TcpStream::connect(&open[..]).await, closed) {
            (Ok(stream), _) => Ok(Link::to_server(stream)),
            // That one might have answered.
            (Err(_), Some(closed)) => Err(self.refuse_address(&host, closed)),
            (Err(cause), None) => Err(NetError::Connect(cause)),
        }
    }

    /// The addresses of a granted host that may be used, and the first that may not.
    async fn addresses(&self, host: &str, port: u16) -> io::Result<(Vec<SocketAddr>, Option<SocketAddr>)> {
        if let Ok(address) = host.parse::<IpAddr>() {
            return Ok((vec![(address, port).into()], None));
        }
        if host == "localhost" {
            return Ok((vec![(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()], None));
        }
        prepare_name_service();
        let found = tokio::net::lookup_host((host, port)).await?;
        let (open, closed): (Vec<_>, Vec<_>) =
            found.partition(|found| address::is_open_to_names(&self.granted, found.ip(), port));
        Ok((open, closed.first().copied()))
    }

    /// Notes a refusal, with the grant that would lift it.
    pub fn refuse(&self, host: &str, port: u16, why: NetDenial) -> NetError {
        self.note(host, port, why, (why == NetDenial::NotGranted).then(|| HostGrant::of(host, port)))
    }

    /// A name's owner chooses its address, so only an intranet's is ever suggested.
    fn refuse_address(&self, host: &str, found: SocketAddr) -> NetError {
        let (address, port) = (found.ip().to_canonical(), found.port());
        let grant = (Zone::of(address) == Zone::Intranet).then(|| HostGrant::of(&address.to_string(), port));
        self.note(host, port, NetDenial::Private, grant)
    }

    fn note(&self, host: &str, port: u16, why: NetDenial, grant: Option<HostGrant>) -> NetError {
        let grant = grant.filter(|grant| HostGrant::parse(&grant.to_string()).is_ok_and(|parsed| parsed == *grant));
        let to = text::clip(authority(host, port).chars(), NAME_CHARS);
        self.refusals.note(Refusal::Connection { to, why, grant });
        NetError::Refused(why)
    }

    /// Notes a request in which no host could be made out.
    pub(crate) fn refuse_unread(&self) -> NetError {
        let why = NetDenial::Malformed;
        self.refusals.note(Refusal::Connection { to: "the proxy".into(), why, grant: None });
        NetError::Refused(why)
    }
}

/// `host:port`, with an IPv6 address in brackets.
fn authority(host: &str, port: u16) -> String {
    if host.parse::<Ipv6Addr>().is_ok() { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}

/// Must come before a look-up. The machine's name service plugins can crash a binary that has its own glibc inside.
#[cfg_attr(target_env = "gnu", expect(unsafe_code, reason = "the name service has only a C interface"))]
fn prepare_name_service() {
    #[cfg(target_env = "gnu")]
    if crate::os::system::has_glibc_inside() {
        unsafe extern "C" {
            fn __nss_configure_lookup(database: *const libc::c_char, sources: *const libc::c_char) -> libc::c_int;
        }
        static PREPARED: std::sync::Once = std::sync::Once::new();
        // SAFETY: both texts are C strings that last for ever, and every look-up waits here until the call has ended.
        PREPARED.call_once(|| unsafe {
            __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr());
        });
    }
}
