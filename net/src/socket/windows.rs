//! Turns off the behaviour of Windows sockets that would let others disturb a server.

use std::io;
use std::os::windows::io::AsRawSocket;
use std::ptr;

use socket2::Socket;
use windows_sys::Win32::Networking::WinSock::{
    SIO_UDP_CONNRESET, SIO_UDP_NETRESET, SO_EXCLUSIVEADDRUSE, SOCKET, SOL_SOCKET, WSAEMSGSIZE, WSAIoctl,
    setsockopt,
};

/// Sets the options of a server's socket, which must not be bound yet.
pub(super) fn prepare(socket: &Socket) -> io::Result<()> {
    let handle = socket.as_raw_socket() as SOCKET;
    let (on, off) = (1_i32, 0_i32);

    // By default, a second socket can bind one address of a wildcard socket's port and take its
    // datagrams.
    // SAFETY: the socket is open, and the option's value is the four bytes of `on`.
    if unsafe { setsockopt(handle, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, (&raw const on).cast(), 4) } != 0 {
        return Err(io::Error::last_os_error());
    }

    // By default, each ICMP "port unreachable" or "time exceeded" makes one receive call fail, and
    // every datagram to a client that has crashed causes one. If turning that off fails, the
    // receive loop skips those errors.
    for code in [SIO_UDP_CONNRESET, SIO_UDP_NETRESET] {
        let mut returned = 0;
        // SAFETY: the socket is open, the input is the four bytes of `off`, there is no output, and
        // the call is not overlapped.
        unsafe {
            let input = (&raw const off).cast();
            WSAIoctl(handle, code, input, 4, ptr::null_mut(), 0, &mut returned, ptr::null_mut(), None);
        }
    }
    Ok(())
}

/// Whether a receive call failed because it truncated a datagram.
pub(super) fn is_truncation(error: &io::Error) -> bool {
    error.raw_os_error() == Some(WSAEMSGSIZE)
}
