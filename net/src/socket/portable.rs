//! The portable socket calls, which take one system call for each datagram. They report neither a
//! datagram's arrival time nor the local address that it was sent to.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};

use super::{BATCH, Batch};
use crate::Datagram;

/// Reads one datagram. Any error other than `WouldBlock` either concerns a single datagram or
/// reports that an earlier one found no listener. The socket is still usable, and more datagrams
/// may be queued.
pub(super) fn receive_one(socket: &UdpSocket, datagram: &mut Datagram) -> io::Result<()> {
    let (length, source) = match socket.recv_from(&mut datagram.buffer) {
        // Other systems truncate silently. Counting these as errors would let a flood of oversized
        // datagrams make the socket look empty. The source is lost, but the length alone gets the
        // datagram dropped.
        #[cfg(windows)]
        Err(error) if super::windows::is_truncation(&error) => {
            (datagram.buffer.len(), (std::net::Ipv4Addr::UNSPECIFIED, 0).into())
        }
        result => result?,
    };
    datagram.length = length;
    datagram.route = source.into();
    Ok(())
}

pub(super) fn receive(socket: &UdpSocket, batch: &mut Batch) {
    batch.count = 0;
    batch.drained = false;
    for _ in 0..BATCH {
        match receive_one(socket, &mut batch.slots[batch.count]) {
            Ok(()) => batch.count += 1,
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                batch.drained = true;
                return;
            }
            Err(_) => {}
        }
    }
    // A socket that returns nothing but errors must not keep the thread from sleeping.
    batch.drained = batch.count == 0;
}

/// Sends the first of `datagrams`. Returns 1 if it was sent, and 0 otherwise.
pub(super) fn send(socket: &UdpSocket, ipv6: bool, datagrams: &[Datagram]) -> usize {
    let send = |datagram: &Datagram| socket.send_to(datagram.bytes(), destination(datagram, ipv6)).is_ok();
    datagrams.first().is_some_and(send).into()
}

/// The destination of `datagram`, in the form that a socket of this address family needs.
pub(super) fn destination(datagram: &Datagram, ipv6: bool) -> SocketAddr {
    match datagram.route.remote {
        SocketAddr::V4(remote) if ipv6 => (remote.ip().to_ipv6_mapped(), remote.port()).into(),
        remote => remote,
    }
}
