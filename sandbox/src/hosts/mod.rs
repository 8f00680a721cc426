//! Which hosts one call may reach. The proxy of commands and the HTTP of components both connect through this.
//!
//! A name is looked up only once it is known to be granted, as a look-up carries data too. The connection goes to the
//! very address that was judged, so a second answer from DNS cannot lead it anywhere else.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::atomic::{AtomicUsize, Ordering};

use hookcell_protocol::{Capabilities, Grant, HostGrant};
use tokio::net::TcpStream;

use crate::refusal::NAME_CHARS;
use crate::{NetDenial, Refusal, Refusals, limits, text};

/// The hosts that one call is granted.
pub struct Hosts {
    granted: Vec<HostGrant>,
    connections: AtomicUsize,
    refusals: Refusals,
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
    /// Those of the `net` grant.
    pub fn of(capabilities: &Capabilities, refusals: &Refusals) -> Self {
        let hosts = capabilities.grants().iter().filter_map(|grant| match grant {
            Grant::Net(host) => Some(host.clone()),
            _ => None,
        });
        Self { granted: hosts.collect(), connections: AtomicUsize::new(0), refusals: refusals.clone() }
    }

    pub(crate) fn grants_nothing(&self) -> bool {
        self.granted.is_empty()
    }

    /// The ports of this machine that a command may connect to directly.
    pub(crate) fn local_ports(&self) -> impl Iterator<Item = u16> {
        self.granted.iter().filter_map(HostGrant::local_port)
    }

    /// Connects, if the host is granted and the call is within its limit.
    pub async fn connect(&self, host: &str, port: u16) -> Result<TcpStream, NetError> {
        let host = HostGrant::normal_host(host);
        if !self.granted.iter().any(|grant| grant.covers(&host, port)) {
            return Err(self.refuse(&host, port, NetDenial::NotGranted));
        }
        if self.connections.fetch_add(1, Ordering::Relaxed) >= limits::REQUESTS {
            return Err(self.refuse(&host, port, NetDenial::RequestLimit));
        }
        let addresses: Vec<SocketAddr> = match host.parse::<IpAddr>() {
            // An address is granted only by spelling it.
            Ok(address) => vec![(address, port).into()],
            Err(_) if host == "localhost" => {
                vec![(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()]
            }
            Err(_) => {
                prepare_name_service();
                let found = tokio::net::lookup_host((host.as_str(), port)).await.map_err(NetError::LookUp)?;
                found.filter(|address| is_public(address.ip())).collect()
            }
        };
        if addresses.is_empty() {
            return Err(self.refuse(&host, port, NetDenial::Private));
        }
        TcpStream::connect(&addresses[..]).await.map_err(NetError::Connect)
    }

    /// Notes a refusal, with the grant that would lift it.
    pub fn refuse(&self, host: &str, port: u16, why: NetDenial) -> NetError {
        let wanted = HostGrant::of(host, port);
        let can_be_granted = why == NetDenial::NotGranted && HostGrant::parse(&wanted.to_string()).is_ok();
        let to = text::clip(format!("{host}:{port}").chars(), NAME_CHARS);
        self.refusals.note(Refusal::Connection { to, why, grant: can_be_granted.then_some(wanted) });
        NetError::Refused(why)
    }
}

/// Must come before a look-up. The machine's name service plugins can crash a binary that has its own glibc inside.
#[cfg_attr(target_env = "gnu", expect(unsafe_code, reason = "the name service has only a C interface"))]
fn prepare_name_service() {
    #[cfg(target_env = "gnu")]
    if cfg!(feature = "static-glibc") {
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

/// False for this machine, its networks, cloud metadata, and whatever else the internet does not route.
fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => {
            let is_special = matches!(
                address.octets(),
                [0, ..]
                    | [100, 64..=127, ..]
                    | [192, 0, 0, _]
                    | [198, 18..=19, ..]
                    | [168, 63, 129, 16]
                    | [224..=255, ..]
            );
            !(is_special || address.is_private() || address.is_loopback() || address.is_link_local())
        }
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 carry an IPv4 address.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            // So does Teredo, in disguise.
            [0x2001, 0, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_addresses_of_the_internet_are_public() {
        let private = [
            "0.0.0.0",
            "127.0.0.2",
            "10.1.2.3",
            "172.31.0.1",
            "192.168.0.1",
            "169.254.169.254",
            "100.100.100.200",
            "255.255.255.255",
            "::",
            "::1",
            "fd00:ec2::254",
            "fe80::1",
            "::ffff:127.0.0.1",
            "64:ff9b::a00:1",
            "2002:7f00:1::",
        ];
        let public = ["93.184.215.14", "172.32.0.1", "2606:2800:21f::1", "64:ff9b::5db8:d70e"];
        for (addresses, expected) in [(&private[..], false), (&public[..], true)] {
            for address in addresses {
                assert_eq!(super::is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
