//! Where a server's metadata may send this client: never further inside the network than the server itself is.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use url::{Host, Url};

/// From the outside in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Zone {
    Public,
    Private,
    Loopback,
    /// Link-local and the like, where clouds serve a machine's own credentials.
    Forbidden,
}

impl Zone {
    pub(super) fn of(address: IpAddr) -> Self {
        match address.to_canonical() {
            IpAddr::V4(address) => Self::of_v4(address),
            IpAddr::V6(address) => Self::of_v6(address),
        }
    }

    fn of_v4(address: Ipv4Addr) -> Self {
        match address.octets() {
            [127, ..] => Self::Loopback,
            [0 | 224..=255, ..] | [169, 254, ..] | [192, 0, 0, _] => Self::Forbidden,
            [10, ..] | [172, 16..=31, ..] | [192, 168, ..] | [100, 64..=127, ..] => Self::Private,
            _ => Self::Public,
        }
    }

    fn of_v6(address: Ipv6Addr) -> Self {
        match address.segments() {
            _ if address.is_loopback() => Self::Loopback,
            // NAT64 carries an IPv4 address in its last bits.
            [0x64, 0xff9b, ..] => Self::of_v4(Ipv4Addr::from_bits(address.to_bits() as u32)),
            [0, ..] | [0xfe80..=0xffff, ..] => Self::Forbidden,
            [0xfc00..=0xfdff, ..] => Self::Private,
            _ => Self::Public,
        }
    }

    /// The zone that `url` names outright, without DNS.
    pub(super) fn named_by(url: &Url) -> Option<Self> {
        match url.host()? {
            Host::Ipv4(address) => Some(Self::of(address.into())),
            Host::Ipv6(address) => Some(Self::of(address.into())),
            Host::Domain(name) => {
                (name.trim_end_matches('.').rsplit('.').next() == Some("localhost")).then_some(Self::Loopback)
            }
        }
    }

    /// The zone of a server whose name has these addresses. Whoever owns a name can point it at loopback.
    pub(super) fn of_server(addresses: &[IpAddr]) -> Self {
        addresses.iter().map(|address| Self::of(*address)).min().unwrap_or(Self::Public).min(Self::Private)
    }

    /// Whether a server in this zone may send the client to `other`.
    pub(super) fn reaches(self, other: Self) -> bool {
        other <= self && other != Self::Forbidden
    }
}

/// Whether a secret sent to `url` is safe from the network.
pub(super) fn is_confidential(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && Zone::named_by(url) == Some(Zone::Loopback))
}

#[cfg(test)]
mod tests {
    use super::{Zone::*, *};

    #[test]
    fn every_spelling_of_an_address_has_its_zone() {
        let cases = [
            (Some(Public), &["8.8.8.8", "172.32.0.1", "[2001:db8::1]", "[64:ff9b::808:808]"][..]),
            (Some(Private), &["10.1.2.3", "172.16.0.1", "192.168.0.1", "100.64.0.1", "[fd00::1]", "[::ffff:10.0.0.1]"]),
            (Some(Loopback), &["localhost", "a.LOCALHOST.", "127.8.0.1", "2130706433", "0x7f.1", "[::1]"]),
            (Some(Forbidden), &["169.254.1.1", "0.0.0.0", "[::]", "[fe80::1]", "[64:ff9b::a9fe:101]", "224.0.0.1"]),
            (None, &["example.com", "localhost.example.com"]),
        ];
        for (zone, hosts) in cases {
            for host in hosts {
                assert_eq!(Zone::named_by(&format!("https://{host}/").parse().unwrap()), zone, "{host}");
            }
        }
    }

    #[test]
    fn a_server_reaches_no_further_in_than_itself() {
        let reached = |from: Zone| [Public, Private, Loopback, Forbidden].map(|to| from.reaches(to));
        assert_eq!(reached(Public), [true, false, false, false]);
        assert_eq!(reached(Private), [true, true, false, false]);
        assert_eq!(reached(Loopback), [true, true, true, false]);
        let server =
            |addresses: &[&str]| Zone::of_server(&addresses.iter().map(|a| a.parse().unwrap()).collect::<Vec<_>>());
        assert_eq!([server(&[]), server(&["10.0.0.1", "8.8.8.8"]), server(&["127.0.0.1"])], [Public, Public, Private]);
    }
}
