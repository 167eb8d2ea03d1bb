//! A tokio echo server on one thread, and its clients on another, over the loopback interface.

use std::future::poll_fn;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::pin::Pin;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};

use crate::scenarios::Annotated;

/// Each has one request under way.
pub(crate) const CONNECTIONS: u64 = 16;
const REQUEST: [u8; 64] = [7; 64];

/// The server's end of a connection.
pub struct Connection(TcpStream);

impl Connection {
    /// Waits for a request, and sends it back.
    pub async fn echo(&mut self) {
        let mut room = [0; 1024];
        let (mut stream, mut request) = (Pin::new(&mut self.0), ReadBuf::new(&mut room));
        poll_fn(|context| stream.as_mut().poll_read(context, &mut request)).await.unwrap();
        let sent = poll_fn(|context| stream.as_mut().poll_write(context, request.filled())).await;
        assert_eq!(sent.unwrap(), REQUEST.len());
    }
}

/// Serves that many requests on the calling thread.
pub(crate) fn run<A: Annotated>(requests: u64) {
    let each = requests / CONNECTIONS;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap();
    runtime.block_on(async {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let address = listener.local_addr().unwrap();
        let clients = std::thread::spawn(move || ask(address, each));
        let mut tasks = Vec::new();
        for _ in 0..CONNECTIONS {
            let mut connection = Connection(listener.accept().await.unwrap().0);
            tasks.push(tokio::spawn(async move {
                for _ in 0..each {
                    A::handle(&mut connection).await;
                }
            }));
        }
        for task in tasks {
            task.await.unwrap();
        }
        clients.join().unwrap();
    });
}

fn ask(server: SocketAddr, each: u64) {
    let connect = |_| std::net::TcpStream::connect(server).unwrap();
    let mut streams: Vec<_> = (0..CONNECTIONS).map(connect).collect();
    for round in 0..=each {
        for stream in &mut streams {
            if round > 0 {
                let mut answer = [0; REQUEST.len()];
                stream.read_exact(&mut answer).unwrap();
                assert_eq!(answer, REQUEST);
            }
            if round < each {
                stream.write_all(&REQUEST).unwrap();
            }
        }
    }
}
