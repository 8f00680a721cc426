//! The program's connections. It can make only TCP sockets, and cannot itself connect, bind or listen on one.
//!
//! For a granted port, the supervisor connects a socket of its own and puts it in the place of the program's.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::OwnedFd;
use std::time::Duration;

use hookcell_protocol::HostGrant;
use rustix::io::Errno;
use rustix::net::sockopt::{self, Timeout};
use rustix::net::{AddressFamily, SocketFlags, SocketType};

use super::call::{Answer, Call};
use crate::confine::{Network, ProxyPort};
use crate::{NetDenial, Refusal, Refusals};

/// A server on this machine accepts at once, unless its queue is full.
const CONNECT_TIME: Duration = Duration::from_millis(500);

pub struct Connections<'a> {
    pub network: &'a Network,
    pub refusals: &'a Refusals,
}

impl Connections<'_> {
    /// A TCP socket is harmless, and lets `connect` show where the program meant to go.
    pub fn socket(&self, call: &Call<'_>) -> Result<Answer, Errno> {
        let is_internet = [libc::AF_INET, libc::AF_INET6].contains(&call.int(0));
        let kind = call.int(1) & !(libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC);
        if is_internet && kind == libc::SOCK_STREAM && [0, libc::IPPROTO_TCP].contains(&call.int(2)) {
            return Ok(Answer::Continue);
        }
        // A resolver's socket does not block. Others only find out which kinds of address the machine has.
        if is_internet && kind == libc::SOCK_DGRAM && call.int(1) & libc::SOCK_NONBLOCK != 0 {
            self.refusals.note(Refusal::LookUp);
        }
        Err(Errno::ACCESS)
    }

    pub fn connect(&self, call: &Call<'_>) -> Result<Answer, Errno> {
        let address = address(call)?;
        let (ip, port) = (address.ip().to_canonical(), address.port());
        let is_local = ip == Ipv4Addr::LOCALHOST || ip == Ipv6Addr::LOCALHOST;
        let proxy = self.network.proxy.as_ref().filter(|proxy| proxy.port == port && ip == Ipv4Addr::LOCALHOST);
        if proxy.is_none() && !(is_local && self.network.loopback_ports.contains(&port)) {
            let to = if is_local { format!("localhost:{port}") } else { SocketAddr::new(ip, port).to_string() };
            let grant = HostGrant::parse(&to).ok();
            self.refusals.note(Refusal::Connection { to, why: NetDenial::NotGranted, grant });
            return Err(Errno::ACCESS);
        }
        let flags = call.number_in(&format!("fdinfo/{}", call.int(0)), "flags:", 8)?.cast_signed();
        let socket = connected(SocketAddr::new(ip, port), proxy)?;
        rustix::io::ioctl_fionbio(&socket, flags & libc::O_NONBLOCK != 0)?;
        call.listener.give(call.id, &socket, Some(call.int(0)), flags & libc::O_CLOEXEC != 0)?;
        Ok(Answer::Done)
    }
}

fn connected(address: SocketAddr, proxy: Option<&ProxyPort>) -> Result<OwnedFd, Errno> {
    let family = if address.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
    let socket = rustix::net::socket_with(family, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
    rustix::net::bind(&socket, &SocketAddr::new(address.ip(), 0))?;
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

/// Reads a `sockaddr_in` or a `sockaddr_in6`.
fn address(call: &Call<'_>) -> Result<SocketAddr, Errno> {
    let mut bytes = [0; 24];
    let length = bytes.len().min(call.int(2).cast_unsigned() as usize);
    call.bytes(call.args[1], &mut bytes[..length])?;
    let [family_0, family_1, port_0, port_1, a, b, c, d, long @ ..] = bytes;
    let ip: IpAddr = match i32::from(u16::from_ne_bytes([family_0, family_1])) {
        libc::AF_INET => [a, b, c, d].into(),
        libc::AF_INET6 => long.into(),
        _ => return Err(Errno::ACCESS),
    };
    Ok(SocketAddr::new(ip, u16::from_be_bytes([port_0, port_1])))
}
