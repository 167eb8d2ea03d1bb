//! A service with two common faults: it blocks a worker thread while it writes its log, and it
//! holds a lock while it waits for the database. The summary names both.
//!
//! ```sh
//! cargo run -p instr-tokio-example && instr summary service.trace
//! ```

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use instr_core::state;
use tokio::sync::Mutex;
use tokio::task::JoinSet;

const REQUESTS: u32 = 24;
const USERS: u32 = 12;

type Cache = Arc<Mutex<HashMap<u32, String>>>;

#[state]
async fn query_database(user: u32) -> String {
    tokio::time::sleep(Duration::from_millis(20)).await;
    format!("user {user}")
}

/// The lock should be released before the query.
#[state]
async fn look_up(cache: &Cache, user: u32) -> String {
    let mut names = cache.lock().await;
    if let Some(name) = names.get(&user) {
        return name.clone();
    }
    let name = query_database(user).await;
    names.insert(user, name.clone());
    name
}

/// Stands for a write to a slow disk, which belongs in `spawn_blocking`.
#[state]
fn write_log(_line: &str) {
    std::thread::sleep(Duration::from_millis(10));
}

#[state]
async fn handle(cache: Cache, request: u32) -> String {
    let name = look_up(&cache, request % USERS).await;
    write_log(&name);
    format!("Hello, {name}")
}

#[instr_core::main(paje = "service.trace")]
#[tokio::main(worker_threads = 2)]
async fn main() {
    let cache = Cache::default();
    let requests: JoinSet<_> = (0..REQUESTS).map(|id| handle(Arc::clone(&cache), id)).collect();
    println!("{} requests served", requests.join_all().await.len());
}
