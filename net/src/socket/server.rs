//! A server's socket. It never blocks, and any number of threads may send through it at once.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use socket2::{Domain, Protocol, Socket, Type};

#[cfg(target_os = "linux")]
use super::batched;
use super::{Batch, portable};
use crate::{Counters, DropReason, Outbox};

/// The buffer size requested in each direction. Linux silently caps it at `net.core.rmem_max` and
/// `wmem_max`.
const BUFFER_BYTES: usize = 4 << 20;

/// Why a server's socket could not be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BindError {
    /// Another socket has the port.
    #[error("cannot listen on {0}: the port is in use; stop the program that has it, or pick another port")]
    PortInUse(SocketAddr),
    /// The address is not one of this machine's.
    #[error("cannot listen on {0}: this machine has no such address")]
    NoSuchAddress(SocketAddr),
    /// Any other error from the operating system.
    #[error("cannot listen on {0}: {1}")]
    System(SocketAddr, io::Error),
}

/// The system calls that a socket uses.
#[derive(Clone, Copy, Debug)]
enum SyscallMode {
    #[cfg(target_os = "linux")]
    Batched,
    Portable,
}

/// A bound socket, for a [`SocketThread`](super::SocketThread).
#[derive(Debug)]
pub struct ServerSocket {
    socket: UdpSocket,
    address: SocketAddr,
    receive_buffer_bytes: usize,
    mode: SyscallMode,
}

impl ServerSocket {
    /// Listens on `address`, using the fastest system calls that the platform has. `[::]` also
    /// accepts IPv4.
    pub fn bind(address: SocketAddr) -> Result<Self, BindError> {
        let socket = Self::bind_portable(address)?;
        #[cfg(target_os = "linux")]
        if batched::prepare(&socket.socket, address.is_ipv6()).is_ok() {
            return Ok(Self { mode: SyscallMode::Batched, ..socket });
        }
        Ok(socket)
    }

    /// Listens on `address`, using only the system calls that every platform has. With a wildcard
    /// address, the operating system chooses the source address of replies.
    pub fn bind_portable(address: SocketAddr) -> Result<Self, BindError> {
        Self::open(address).map_err(|error| match error.kind() {
            ErrorKind::AddrInUse => BindError::PortInUse(address),
            ErrorKind::AddrNotAvailable => BindError::NoSuchAddress(address),
            _ => BindError::System(address, error),
        })
    }

    fn open(address: SocketAddr) -> io::Result<Self> {
        let socket = Socket::new(Domain::for_address(address), Type::DGRAM, Some(Protocol::UDP))?;
        if address.is_ipv6() {
            socket.set_only_v6(false)?;
        }
        // Some systems reject a size over their limit instead of capping it, so smaller sizes are
        // tried too.
        let sizes = [0, 1, 2, 3, 4, 5].map(|halvings| BUFFER_BYTES >> halvings);
        for size in sizes {
            if socket.set_recv_buffer_size(size).is_ok() {
                break;
            }
        }
        for size in sizes {
            if socket.set_send_buffer_size(size).is_ok() {
                break;
            }
        }
        #[cfg(windows)]
        super::windows::prepare(&socket)?;
        socket.set_nonblocking(true)?;
        socket.bind(&address.into())?;
        let receive_buffer_bytes = socket.recv_buffer_size()?;
        let socket = UdpSocket::from(socket);
        Ok(Self { address: socket.local_addr()?, socket, receive_buffer_bytes, mode: SyscallMode::Portable })
    }

    /// The bound address. If port 0 was requested, this has the port that the operating system
    /// chose.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The size of the receive buffer that the operating system granted.
    pub(crate) fn receive_buffer_bytes(&self) -> usize {
        self.receive_buffer_bytes
    }

    /// Whether received datagrams carry a kernel timestamp.
    pub(super) fn has_timestamps(&self) -> bool {
        !matches!(self.mode, SyscallMode::Portable)
    }

    pub(super) fn receive(&self, batch: &mut Batch) {
        match self.mode {
            #[cfg(target_os = "linux")]
            SyscallMode::Batched => batched::receive(&self.socket, batch),
            SyscallMode::Portable => portable::receive(&self.socket, batch),
        }
    }

    /// Sends everything in `outbox` and empties it. A datagram that fails is counted, and does not
    /// block the others.
    pub(super) fn send(&self, outbox: &mut Outbox, counters: &Counters) {
        let mut waiting = outbox.datagrams();
        while !waiting.is_empty() {
            let sent = match self.mode {
                #[cfg(target_os = "linux")]
                SyscallMode::Batched => batched::send(&self.socket, self.address.is_ipv6(), waiting),
                SyscallMode::Portable => portable::send(&self.socket, self.address.is_ipv6(), waiting),
            };
            match sent {
                0 => counters.count_drops(DropReason::SendFailed, 1),
                _ => counters.sent.add(sent, waiting[..sent].iter().map(|datagram| datagram.length).sum()),
            }
            waiting = &waiting[sent.max(1)..];
        }
        outbox.clear();
    }

    /// Sleeps for up to `timeout`, and wakes soon after a datagram arrives.
    pub(super) fn wait(&self, timeout: Duration) {
        match self.mode {
            #[cfg(target_os = "linux")]
            SyscallMode::Batched => batched::wait(&self.socket, timeout),
            SyscallMode::Portable => std::thread::park_timeout(timeout / 4),
        }
    }

    /// The CPU time of the calling thread, where the platform reports it.
    pub(super) fn thread_cpu_time(&self) -> Option<Duration> {
        match self.mode {
            #[cfg(target_os = "linux")]
            SyscallMode::Batched => Some(batched::thread_cpu_time()),
            SyscallMode::Portable => None,
        }
    }
}
