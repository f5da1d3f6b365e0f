use std::{
    net::{Ipv4Addr, SocketAddr, UdpSocket},
    ops::Range,
};

use anyhow::{Context, Result};
use tokio::net::TcpSocket;

/// Below the range from which the kernel serves port 0 and outgoing connections.
const CANDIDATES: Range<u16> = 20_000..32_000;

/// A loopback TCP port that stays ours while its server is down.
pub struct Port {
    pub address: SocketAddr,
    /// The UDP port of the same number is the lock that keeps other testbeds away, in any process.
    _lock: UdpSocket,
}

impl Port {
    pub fn reserve() -> Result<Self> {
        (0..100).find_map(|_| Self::try_reserve(rand::random_range(CANDIDATES))).context("no free port on loopback")
    }

    fn try_reserve(number: u16) -> Option<Self> {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, number));
        let lock = UdpSocket::bind(address).ok()?;
        // Bound but not listening, so that a child forked meanwhile can't inherit something that blocks the server.
        let probe = TcpSocket::new_v4().ok()?;
        probe.set_reuseaddr(true).ok()?;
        probe.bind(address).ok()?;
        Some(Self { address, _lock: lock })
    }
}
