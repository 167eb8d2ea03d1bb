//! A tokio server with the flight recorder on. Each byte that it is sent is a request.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use instr_core::state;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Mutex, OwnedMutexGuard};

/// The request that has the server rebuild its index, which holds up all others.
pub const REBUILD: u8 = 255;
pub const REBUILD_TIME: Duration = Duration::from_secs(3);

type Index = Arc<Mutex<HashMap<u8, u8>>>;

#[state]
async fn rebuild_index(mut entries: OwnedMutexGuard<HashMap<u8, u8>>) {
    std::thread::sleep(REBUILD_TIME);
    entries.clear();
}

#[state]
async fn look_up(index: &Index, key: u8) -> u8 {
    *index.lock().await.entry(key).or_insert(!key)
}

#[state]
fn compress(byte: u8) -> u8 {
    byte.rotate_left(1)
}

#[state(fields(key))]
async fn request(index: &Index, key: u8) -> u8 {
    // This request then waits for the index itself. Others may not even begin meanwhile, since
    // the blocked worker may be the one that polls the sockets.
    if key == REBUILD {
        tokio::spawn(rebuild_index(Arc::clone(index).lock_owned().await));
    }
    let value = look_up(index, key).await;
    match key {
        // Threads come and go.
        0 => return tokio::task::spawn_blocking(move || compress(value)).await.unwrap_or(value),
        _ => tokio::task::yield_now().await,
    }
    compress(value)
}

async fn serve(stream: TcpStream, index: Index) -> io::Result<()> {
    loop {
        stream.readable().await?;
        let mut key = [0];
        match stream.try_read(&mut key) {
            Ok(0) => return Ok(()),
            Ok(_) => _ = stream.try_write(&[request(&index, key[0]).await])?,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
    }
}

/// Prints its port, and serves until it is killed.
#[instr_core::main(paje = "server.trace")]
pub fn run() -> io::Result<()> {
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    runtime.worker_threads(2).thread_keep_alive(Duration::from_millis(50)).enable_all();
    runtime.build()?.block_on(async {
        let (listener, index) = (TcpListener::bind("127.0.0.1:0").await?, Index::default());
        println!("{}", listener.local_addr()?.port());
        loop {
            tokio::spawn(serve(listener.accept().await?.0, Arc::clone(&index)));
        }
    })
}
