//! How far inside an address lies. Whoever controls a granted name chooses its address, so the name alone opens only
//! the internet.

use std::net::{IpAddr, Ipv4Addr};

use hookcell_protocol::HostGrant;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Zone {
    /// Any granted name may lead here.
    Internet,
    /// A private network. It takes a grant of the address, or of a range that holds it.
    Intranet,
    /// This machine, its link, a cloud's metadata, and what nobody routes. It takes a grant of that very address.
    Closed,
}

impl Zone {
    pub fn of(address: IpAddr) -> Self {
        match address.to_canonical() {
            IpAddr::V4(address) => match address.octets() {
                // The metadata of Alibaba's, Azure's and Oracle's clouds. That of the others is link-local.
                [100, 100, 100, 200] | [168, 63, 129, 16] | [192, 0, 0, _] => Self::Closed,
                [0 | 127 | 224..=255, ..] | [169, 254, ..] => Self::Closed,
                [10, ..] | [100, 64..=127, ..] | [172, 16..=31, ..] | [192, 168, ..] => Self::Intranet,
                // With 198.18/15, where tunnels such as Clash put every name of the internet.
                _ => Self::Internet,
            },
            IpAddr::V6(address) => match address.segments() {
                // NAT64 and 6to4 carry an IPv4 address.
                [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                    Self::of(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
                }
                // So does Teredo, in disguise.
                [0x2001, 0, ..] => Self::Closed,
                // The metadata of Amazon's, Oracle's and Google's clouds.
                [0xfd00, 0xec2 | 0xc1, ..] | [0xfd20, 0xce, ..] => Self::Closed,
                [0xfc00..=0xfdff, ..] => Self::Intranet,
                [0x2000..=0x3fff, ..] => Self::Internet,
                _ => Self::Closed,
            },
        }
    }
}

/// Whether a host is spelled as a closed address.
pub fn is_closed(host: &str) -> bool {
    host.parse().is_ok_and(|address| Zone::of(address) == Zone::Closed)
}

/// `host` is a name or an address, in its [normal](HostGrant::normal_host) form.
pub fn is_granted(granted: &[HostGrant], host: &str, port: u16) -> bool {
    granted.iter().any(|grant| grant.covers(host, port) && !(grant.is_range() && is_closed(host)))
}

/// Whether a name that is granted on this port may lead to this address.
pub fn is_open_to_names(granted: &[HostGrant], address: IpAddr, port: u16) -> bool {
    let mut opening = granted.iter().filter(|grant| grant.opens(address.to_canonical(), port));
    match Zone::of(address) {
        Zone::Internet => true,
        Zone::Intranet => opening.next().is_some(),
        Zone::Closed => opening.any(|grant| !grant.is_range()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_address_lies_in_its_zone() {
        let closed = "0.0.0.0 127.0.0.2 169.254.169.254 100.100.100.200 255.255.255.255 :: ::1 fd00:ec2::254 fe80::1 \
            ::ffff:127.0.0.1 2002:7f00:1::";
        let intranet = "10.1.2.3 172.31.0.1 192.168.0.1 100.64.0.1 fd12::1 64:ff9b::a00:1";
        let internet = "93.184.215.14 172.32.0.1 198.18.0.7 198.19.255.1 2606:2800:21f::1 64:ff9b::5db8:d70e";
        for (addresses, zone) in [(closed, Zone::Closed), (intranet, Zone::Intranet), (internet, Zone::Internet)] {
            for address in addresses.split_whitespace() {
                assert_eq!(Zone::of(address.parse().unwrap()), zone, "{address}");
            }
        }
    }

    #[test]
    fn no_range_grants_a_closed_address() {
        let granted = [HostGrant::parse("0.0.0.0/0").unwrap()];
        assert_eq!(
            ["10.0.0.1", "127.0.0.1", "169.254.0.1"].map(|host| is_granted(&granted, host, 80)),
            [true, false, false]
        );
    }

    #[test]
    fn a_name_leads_inside_only_where_that_is_granted_too() {
        for (grant, address, expected) in [
            ("wiki.test:8443", "198.18.0.7", true),
            ("wiki.test:8443", "10.1.2.3", false),
            ("10.1.2.3", "10.1.2.3", true),
            ("10.1.2.3:8443", "::ffff:10.1.2.3", true),
            ("10.1.2.3:22", "10.1.2.3", false),
            ("10.0.0.0/8", "10.1.2.3", true),
            ("10.0.0.0/8", "192.168.0.1", false),
            ("fd00::/8", "fd12::1", true),
            ("fd00::/8", "fd00:ec2::254", false),
            ("100.64.0.0/10", "100.100.100.200", false),
            ("0.0.0.0/0", "169.254.169.254", false),
            ("127.0.0.0/8", "127.0.0.1", false),
            ("127.0.0.1:8443", "127.0.0.1", true),
        ] {
            let granted = [HostGrant::parse(grant).unwrap()];
            assert_eq!(is_open_to_names(&granted, address.parse().unwrap(), 8443), expected, "{grant} on {address}");
        }
    }
}
