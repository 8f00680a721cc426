//! The program's connections. It can make only TCP and unix stream sockets, and cannot itself connect, bind or listen on one.
//! Its own unix sockets are `channels.rs`'s.
//!
//! For a granted port, the supervisor connects a socket of its own and puts it in the place of the program's. Every
//! refusal hinders the program, but for the probes that are named here, each with its reason.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{MutexGuard, PoisonError};
use std::time::Duration;

use hookcell_protocol::HostGrant;
use libc::{AF_INET, AF_INET6, AF_NETLINK, AF_UNIX, SOCK_DGRAM, SOCK_SEQPACKET, SOCK_STREAM};
use rustix::fs::FileType;
use rustix::io::Errno;
use rustix::net::sockopt::{self, Timeout};
use rustix::net::{AddressFamily, SocketFlags, SocketType};

use super::call::{Answer, Call};
use super::invocation::{Invocation, text_of};
use super::runtimes::asks_for_own_account;
use crate::confine::{Network, ProxyPort};
use crate::os::files;
use crate::refusal::NAME_CHARS;
use crate::{Feature, NetDenial, Refusal, Refusals, hosts, text};

/// All of the program's other calls wait this long. A server nearby accepts at once, unless its queue is full.
const CONNECT_TIME: Duration = Duration::from_millis(500);

const OTHER_SOCKETS: &str = "other sockets";
/// Bounds what is kept of threads that listed the machine's addresses and never sorted any.
const MOST_SORTING: usize = 4096;
/// These only spare libc a look-up, which it then makes by itself.
const NAME_CACHES: [&str; 3] = ["/var/run/nscd/socket", "/run/nscd/socket", "/run/systemd/resolve/io.systemd.Resolve"];
/// These know the accounts that `/etc` lacks.
#[rustfmt::skip]
const DIRECTORIES: [&str; 6] = [
    "/run/systemd/userdb", "/var/lib/sss/pipes/nss", "/var/run/nslcd/socket", "/run/nslcd/socket", "/run/samba/winbindd",
    "/var/run/samba/winbindd",
];

/// How Node, Python and Ruby ask for the machine's addresses.
const ADDRESS_LISTINGS: [&str; 7] =
    ["networkInterfaces", "if_nameindex", "net_if_addrs", "netifaces", "ifaddr", "ip_address_list", "pyroute2"];

pub struct Connections<'a> {
    pub network: &'a Network,
    pub refusals: &'a Refusals,
}

impl Connections<'_> {
    /// A socket that must connect before it sends is harmless, and lets `connect` show where the program meant to go.
    pub fn socket(&self, call: &Call<'_>) -> Result<Answer, Errno> {
        let kind = call.int(1) & !(libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC);
        let what = match (call.int(0), kind, call.int(2)) {
            (AF_INET | AF_INET6, SOCK_STREAM, 0 | libc::IPPROTO_TCP) | (AF_UNIX, SOCK_STREAM | SOCK_SEQPACKET, _) => {
                return Ok(Answer::Continue);
            }
            // Whoever asks for multipath TCP falls back to TCP.
            (AF_INET | AF_INET6, SOCK_STREAM, libc::IPPROTO_MPTCP) => return Err(Errno::ACCESS),
            // A resolver's socket does not block.
            (AF_INET | AF_INET6, SOCK_DGRAM, 0) if call.int(1) & libc::SOCK_NONBLOCK != 0 => {
                self.refusals.note(Refusal::LookUp);
                return Err(Errno::ACCESS);
            }
            (AF_INET | AF_INET6, SOCK_DGRAM, 0) if self.is_address_probe(call) => return Err(Errno::ACCESS),
            // libc lists the machine's addresses before a look-up, and without the list takes it to have every kind.
            (AF_NETLINK, _, libc::NETLINK_ROUTE) if !is_network_tool(call) => {
                self.sorting().extend([AF_INET, AF_INET6].map(|family| (call.thread.as_raw_pid(), family)));
                return Err(Errno::ACCESS);
            }
            (AF_INET | AF_INET6, SOCK_DGRAM, 0 | libc::IPPROTO_UDP) => "UDP",
            (AF_INET | AF_INET6 | libc::AF_PACKET, ..) => "raw sockets",
            (AF_UNIX, ..) => "unix datagrams",
            (AF_NETLINK, ..) => "netlink",
            _ => OTHER_SOCKETS,
        };
        self.refusals.note(no_socket(what));
        Err(Errno::ACCESS)
    }

    /// Whether a UDP socket is only meant to find out which kinds of address work. TCP then tries each anyway.
    fn is_address_probe(&self, call: &Call<'_>) -> bool {
        if call.int(1) == SOCK_DGRAM {
            // curl and others ask this way whether there is IPv6.
            return call.int(0) == AF_INET6;
        }
        // After its list, glibc makes one for each family, to sort a name's addresses.
        self.sorting().remove(&(call.thread.as_raw_pid(), call.int(0)))
    }

    fn sorting(&self) -> MutexGuard<'_, HashSet<(i32, i32)>> {
        let mut sorting = self.network.sorting.lock().unwrap_or_else(PoisonError::into_inner);
        if sorting.len() > MOST_SORTING {
            sorting.clear();
        }
        sorting
    }

    pub fn connect(&self, call: &Call<'_>) -> Result<Answer, Errno> {
        let mut bytes = [0; size_of::<libc::sockaddr_un>()];
        let length = bytes.len().min(call.int(2).cast_unsigned() as usize);
        call.bytes(call.args[1], &mut bytes[..length])?;
        let [family_0, family_1, port_0, port_1, a, b, c, d, rest @ ..] = bytes;
        let ip: IpAddr = match (i32::from(u16::from_ne_bytes([family_0, family_1])), rest.first_chunk::<16>()) {
            (AF_INET, _) => [a, b, c, d].into(),
            (AF_INET6, Some(long)) => (*long).into(),
            (AF_UNIX, _) if length > 2 => return Err(self.refuse_unix(call, &bytes[2..length])?),
            _ => {
                self.refusals.note(no_socket(OTHER_SOCKETS));
                return Err(Errno::ACCESS);
            }
        };
        self.connect_tcp(call, ip.to_canonical(), u16::from_be_bytes([port_0, port_1]))
    }

    /// The error for the program. Where no socket is, it is the kernel's own, and nothing was refused.
    fn refuse_unix(&self, call: &Call<'_>, name: &[u8]) -> Result<Errno, Errno> {
        if let [0, name @ ..] = name {
            let name = format!("@{}", String::from_utf8_lossy(name).replace('\0', "@"));
            let is_listed = |list: Vec<u8>| memchr::memmem::find(&list, format!(" {name}\n").as_bytes()).is_some();
            if name.is_ascii() && !std::fs::read("/proc/net/unix").map_or(true, is_listed) {
                return Ok(Errno::CONNREFUSED);
            }
            self.refusals.note(no_socket(&name));
            return Ok(Errno::ACCESS);
        }
        let name = Path::new(OsStr::from_bytes(name.split(|byte| *byte == 0).next().unwrap_or_default()));
        let path = if name.is_absolute() { name.into() } else { call.path_of(libc::AT_FDCWD)?.join(name) };
        // These lead elsewhere for the supervisor than for the program.
        let is_own_name = path.starts_with("/proc") || path.starts_with("/dev/fd");
        if !is_own_name && FileType::from_raw_mode(rustix::fs::stat(&path)?.st_mode) != FileType::Socket {
            return Ok(Errno::CONNREFUSED);
        }
        let path = files::normalize(&path);
        let is_among = |services: &[&str]| services.iter().any(|service| path.starts_with(service));
        let is_harmless = is_among(&NAME_CACHES) || (is_among(&DIRECTORIES) && asks_for_own_account(call));
        if !is_harmless {
            self.refusals.note(no_socket(&path.to_string_lossy()));
        }
        Ok(Errno::ACCESS)
    }

    fn connect_tcp(&self, call: &Call<'_>, ip: IpAddr, port: u16) -> Result<Answer, Errno> {
        let ip = match ip {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
            ip => ip,
        };
        let is_local = ip == Ipv4Addr::LOCALHOST || ip == Ipv6Addr::LOCALHOST;
        let proxy = self.network.proxy.as_ref().filter(|proxy| proxy.port == port && ip == Ipv4Addr::LOCALHOST);
        let to = if is_local { format!("localhost:{port}") } else { SocketAddr::new(ip, port).to_string() };
        let is_granted = |host: &str| hosts::is_granted(&self.network.granted, host, port);
        // A client tries both addresses of `localhost`.
        let is_open = proxy.is_some() || is_granted(&ip.to_string()) || (is_local && is_granted("127.0.0.1"));
        if !is_open {
            let grant = HostGrant::parse(&to).ok();
            self.refusals.note(Refusal::Connection { to, why: NetDenial::NotGranted, grant });
            return Err(Errno::ACCESS);
        }
        if proxy.is_some() {
            self.refusals.note_proxy_used();
        }
        // A descriptor that is not open must not reach the server.
        call.flags_of_descriptor()?;
        let socket = connected(SocketAddr::new(ip, port), proxy).inspect_err(|errno| {
            // On its own the program would have waited longer, and had descriptors of its own.
            if [Errno::TIMEDOUT, Errno::MFILE].contains(errno) {
                let to = if proxy.is_some() { "the proxy".into() } else { to };
                self.refusals.note(Refusal::Connection { to, why: NetDenial::Busy, grant: None });
            }
        })?;
        call.replace_socket(&socket)
    }
}

fn no_socket(what: &str) -> Refusal {
    Refusal::Feature { feature: Feature::Sockets, what: text::clip(what.chars(), NAME_CHARS) }
}

/// Whether the machine's addresses are the very thing that the program is run for.
fn is_network_tool(call: &Call<'_>) -> bool {
    let name = text_of(&call.entry("comm"));
    let code = Invocation::of(call).text();
    ["ip", "ifconfig", "hostname", "ss", "tc", "bridge"].contains(&name.trim_end())
        || ADDRESS_LISTINGS.iter().any(|listing| code.contains(listing))
}

fn connected(address: SocketAddr, proxy: Option<&ProxyPort>) -> Result<OwnedFd, Errno> {
    let family = if address.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
    let socket = rustix::net::socket_with(family, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
    if proxy.is_some() {
        rustix::net::bind(&socket, &SocketAddr::new(address.ip(), 0))?;
    }
    let own = SocketAddr::try_from(rustix::net::getsockname(&socket)?)?;
    if let Some(proxy) = proxy {
        proxy.callers().insert(own);
    }
    sockopt::set_socket_timeout(&socket, Timeout::Send, Some(CONNECT_TIME))?;
    if let Err(errno) = rustix::net::connect(&socket, &address) {
        // A stranger may get this port next.
        if let Some(proxy) = proxy {
            proxy.callers().remove(&own);
        }
        return Err(if errno == Errno::INPROGRESS { Errno::TIMEDOUT } else { errno });
    }
    sockopt::set_socket_timeout(&socket, Timeout::Send, None)?;
    sockopt::set_tcp_nodelay(&socket, true)?;
    Ok(socket)
}
