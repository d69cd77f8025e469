//! Ports that a test can keep across restarts.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};

/// A loopback TCP port that no other test takes while this value lives.
pub struct Port {
    /// The UDP port of the same number is the reservation, which tests in other processes see too.
    reservation: UdpSocket,
}

impl Port {
    pub fn reserve() -> Self {
        // Below the range for outgoing connections, or one of those could take the port of a killed server.
        (0..1000)
            .map(|_| (Ipv4Addr::LOCALHOST, fastrand::u16(10_000..20_000)))
            .find_map(|address| UdpSocket::bind(address).ok().filter(|_| TcpListener::bind(address).is_ok()))
            .map(|reservation| Self { reservation })
            .expect("a free loopback port")
    }

    pub fn address(&self) -> SocketAddr {
        self.reservation.local_addr().unwrap()
    }

    pub fn number(&self) -> u16 {
        self.address().port()
    }
}
