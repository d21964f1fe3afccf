//! Accepts HTTP connections, and limits the size and duration of each.
//!
//! A connection carries one request. A new connection is always accepted. When there are too many, the address with
//! the most connections loses its oldest, so slow clients cannot lock others out.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::AbortHandle;
use tokio::time::timeout;

use super::{HttpRequest, HttpRoutes, Response};
use crate::error::HostError;

const MAX_CONNECTIONS: usize = 128;
const MAX_HEAD_BYTES: usize = 8_192;
const MAX_BODY_BYTES: usize = 4_096;
/// The time allowed for a request's head, and again for its body.
const READ_TIMEOUT: Duration = Duration::from_secs(5);
/// The time allowed for a whole connection. A handler may take a while, for example to load a map.
const CONNECTION_TIMEOUT: Duration = Duration::from_secs(60);
/// The pause after a failed `accept`. With no file descriptors left, it would otherwise fail in a busy loop.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

#[cfg(not(windows))]
fn listen(address: SocketAddr) -> io::Result<std::net::TcpListener> {
    std::net::TcpListener::bind(address)
}

/// On Windows, `[::]` would by default not accept IPv4.
#[cfg(windows)]
fn listen(address: SocketAddr) -> io::Result<std::net::TcpListener> {
    let socket = socket2::Socket::new(socket2::Domain::for_address(address), socket2::Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    socket.bind(&address.into())?;
    socket.listen(128)?;
    Ok(socket.into())
}

/// A TCP port that is bound, but not served yet.
pub struct Port(std::net::TcpListener);

impl Port {
    pub fn bind(address: SocketAddr) -> Result<Self, HostError> {
        listen(address).map(Self).map_err(|error| {
            HostError::Http(match error.kind() {
                io::ErrorKind::AddrInUse => format!("cannot serve HTTP on {address}: the port is in use"),
                _ => format!("cannot serve HTTP on {address}: {error}"),
            })
        })
    }

    /// Serves `routes` on a new thread.
    pub fn serve(self, routes: HttpRoutes) -> Result<Listener, HostError> {
        self.spawn(routes).map_err(|error| HostError::Http(format!("cannot start to serve HTTP: {error}")))
    }

    fn spawn(self, routes: HttpRoutes) -> io::Result<Listener> {
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().thread_name("http post").build()?;
        let address = self.0.local_addr()?;
        self.0.set_nonblocking(true)?;
        let socket = runtime.block_on(async { TcpListener::from_std(self.0) })?;
        let accepting = runtime.spawn(accept(socket, routes.into()));
        let stop = accepting.abort_handle();
        let thread = std::thread::Builder::new().name("http".into()).spawn(move || {
            let _ = runtime.block_on(accepting);
            runtime.shutdown_background();
        })?;
        Ok(Listener { address, stop, thread: Some(thread) })
    }
}

/// A port that is served until this is dropped.
pub struct Listener {
    address: SocketAddr,
    stop: AbortHandle,
    thread: Option<JoinHandle<()>>,
}

impl Listener {
    /// The bound address.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.stop.abort();
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

async fn accept(socket: TcpListener, routes: Arc<HttpRoutes>) {
    let mut open: Vec<(IpAddr, AbortHandle)> = Vec::new();
    loop {
        let Ok((stream, peer)) = socket.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        open.retain(|(_, task)| !task.is_finished());
        if open.len() >= MAX_CONNECTIONS {
            let (_, evicted) = open.remove(index_to_evict(open.iter().map(|(ip, _)| *ip)));
            evicted.abort();
        }
        let task = tokio::spawn(timeout(CONNECTION_TIMEOUT, handle_connection(stream, peer, routes.clone())));
        open.push((peer.ip(), task.abort_handle()));
        // During a burst, this lets complete requests be answered before new connections can evict them.
        tokio::task::yield_now().await;
    }
}

/// Returns the index of the oldest connection of the address that has the most connections.
fn index_to_evict(peers: impl Iterator<Item = IpAddr>) -> usize {
    let mut count_and_first = HashMap::new();
    for (index, peer) in peers.enumerate() {
        count_and_first.entry(peer).or_insert((0, index)).0 += 1;
    }
    count_and_first.into_values().min_by_key(|&(count, first)| (-count, first)).map_or(0, |(_, first)| first)
}

async fn handle_connection(stream: TcpStream, peer: SocketAddr, routes: Arc<HttpRoutes>) {
    let _ = stream.set_nodelay(true);
    let service =
        service_fn(|request| async { Ok::<_, Infallible>(*respond(request, peer, &routes).await.0) });
    let mut server = http1::Builder::new();
    server.keep_alive(false).half_close(true).max_buf_size(MAX_HEAD_BYTES);
    server.timer(TokioTimer::new()).header_read_timeout(READ_TIMEOUT);
    // On an error, hyper has already sent the client whatever response is possible.
    let _ = server.serve_connection(TokioIo::new(stream), service).await;
}

async fn respond(request: hyper::Request<Incoming>, peer: SocketAddr, routes: &HttpRoutes) -> Response {
    let (head, body) = request.into_parts();
    let body = match timeout(READ_TIMEOUT, Limited::new(body, MAX_BODY_BYTES).collect()).await {
        Ok(Ok(body)) => body.to_bytes().into(),
        Ok(Err(error)) if error.is::<LengthLimitError>() => {
            return Response::text(413, format_args!("the body is over {MAX_BODY_BYTES} bytes"));
        }
        Ok(Err(_)) => return Response::text(400, "the body is cut short"),
        Err(_) => return Response::text(408, "the body came too slowly"),
    };
    routes.dispatch(&head.method, head.uri.path(), HttpRequest { peer, body, headers: head.headers }).await
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::sync::{Mutex, mpsc};

    use super::*;

    fn post(server: SocketAddr, path: &str, body: &str) -> std::net::TcpStream {
        let mut connection = std::net::TcpStream::connect(server).unwrap();
        connection.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        let request = format!("POST {path} HTTP/1.1\r\ncontent-length: {}\r\n\r\n{body}", body.len());
        connection.write_all(request.as_bytes()).unwrap();
        connection
    }

    fn read_response(mut connection: std::net::TcpStream) -> String {
        let mut response = String::new();
        connection.read_to_string(&mut response).unwrap();
        response
    }

    #[test]
    fn route_that_blocks_delays_no_other() {
        let (release, released) = mpsc::channel::<()>();
        let (arrive, arrived) = mpsc::channel();
        let released = Mutex::new(released);
        let mut routes = HttpRoutes::default();
        routes.post("/slow", move |_| {
            arrive.send(()).unwrap();
            Response::text(200, released.lock().unwrap().recv().is_ok())
        });
        routes.post("/quick", |request| Response::bytes(request.body.clone()));
        let listener = Port::bind("127.0.0.1:0".parse().unwrap()).unwrap().serve(routes).unwrap();
        let waiting = [(); 8].map(|()| post(listener.address(), "/slow", ""));
        arrived.recv().unwrap();
        assert!(read_response(post(listener.address(), "/quick", "echo")).ends_with("\r\n\r\necho"));
        drop(release);
        for connection in waiting {
            assert!(read_response(connection).starts_with("HTTP/1.1 200"));
        }
    }

    #[test]
    fn served_connection_has_tcp_nodelay_set() {
        let Port(port) = Port::bind(([127, 0, 0, 1], 0).into()).unwrap();
        drop(std::net::TcpStream::connect(port.local_addr().unwrap()).unwrap());
        let (stream, peer) = port.accept().unwrap();
        let same = stream.try_clone().unwrap();
        stream.set_nonblocking(true).unwrap();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async {
            handle_connection(TcpStream::from_std(stream).unwrap(), peer, Arc::default()).await
        });
        assert!(same.nodelay().unwrap());
    }

    #[test]
    fn address_with_the_most_connections_loses_its_oldest() {
        let evicted = |hosts: &[u8]| index_to_evict(hosts.iter().map(|&host| [10, 0, 0, host].into()));
        assert_eq!([evicted(&[1, 2, 3, 2]), evicted(&[3, 2, 1]), evicted(&[1, 2, 2, 3, 3, 3])], [1, 0, 3]);
    }
}
