//! Keeps a tokio server under load with the flight recorder on. It fails unless the journal and the
//! server's memory stay flat, and a planted slow request is caught with its cause.
//!
//! ```sh
//! cargo run --release -p instr-flight-tests --bin soak [SECONDS [REQUESTS_PER_SECOND]]
//! ```

mod server;

use std::error::Error;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitCode, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use instr_tests::Scratch;
use server::REBUILD;

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

const JOURNAL_BYTES: u64 = 4_000_000;
const CLIENTS: u32 = 4;
const SAMPLES: u32 = 20;
/// The slow request comes after this sample, and the memory is compared up to there. Writing the
/// snapshot takes some of its own.
const PLANTED_AT: u32 = 18;
/// From this sample on, the memory may only grow by `SLACK_KB`. The recorder's buffers and the
/// allocator's arenas touch more pages whenever the load has a new peak. In ten minutes, a leak of
/// one byte for each request is more than that.
const WARM_AT: u32 = 5;
const SLACK_KB: u64 = 256;
/// How long the snapshot may take to appear after the load has ended.
const PATIENCE: Duration = Duration::from_secs(20);

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Under the name `instr`, it is that command.
fn main() -> Outcome<ExitCode> {
    if std::env::args().next().is_some_and(|name| name == "instr") {
        return Ok(instr_cli::__private::run());
    }
    soak().map(|()| ExitCode::SUCCESS)
}

fn soak() -> Outcome<()> {
    let mut arguments = std::env::args().skip(1).peekable();
    if arguments.next_if_eq("serve").is_some() {
        return Ok(server::run()?);
    }
    let mut number = |default| arguments.next().map_or(Ok(default), |text| text.parse::<u32>());
    let (length, rate) = (Duration::from_secs(number(600)?.into()), number(1000)?);
    let folder = Scratch::new();
    let options = format!("tracing/keep-last:{JOURNAL_BYTES} tracing/snapshot-if:request>1500ms");
    let mut command = Command::new(std::env::current_exe()?);
    command
        .arg("serve")
        .env("INSTR_CFG", options)
        .current_dir(folder.path())
        .stdout(Stdio::piped());
    let (mut server, mut port) = (Server(command.spawn()?), String::new());
    BufReader::new(server.0.stdout.take().ok_or("no output")?).read_line(&mut port)?;
    let (port, start) = (port.trim().parse()?, Instant::now());

    let (requests, samples) = thread::scope(|threads| {
        let pause = Duration::from_secs(CLIENTS.into()) / rate;
        let client = move || send_requests(port, (start, length), pause);
        let clients = Vec::from_iter((0..CLIENTS).map(|_| threads.spawn(client)));
        let samples = watch((&server, port), folder.path(), (start, length))?;
        let counts =
            clients.into_iter().map(|client| client.join().map_err(|_| "a client failed")?);
        Outcome::Ok((counts.sum::<Outcome<u64>>()?, samples))
    })?;
    println!("{requests} requests");
    if samples.iter().any(|&(journal, _)| journal > JOURNAL_BYTES) {
        return Err("the journal has outgrown its bound".into());
    }
    let memory = &samples[WARM_AT as usize - 1..PLANTED_AT as usize];
    let (warm, most) = (memory[0].1, memory.iter().map(|it| it.1).max().unwrap_or_default());
    if most > warm + SLACK_KB {
        return Err(format!("the memory has grown from {warm} kB to {most} kB").into());
    }
    // The first snapshot is taken while the request still waits, when its cause isn't known yet.
    let ended = Instant::now();
    while !has_snapshot_with_cause(&folder)? {
        if ended.elapsed() > PATIENCE {
            return Err("no snapshot names the cause of the slow request".into());
        }
        thread::sleep(Duration::from_secs(2));
    }
    println!("The journal and the memory stayed flat, and the slow request's cause was found.");
    Ok(())
}

/// Makes a new connection for every 200 requests, and returns how many it has sent.
fn send_requests(port: u16, (start, length): (Instant, Duration), pause: Duration) -> Outcome<u64> {
    let mut sent = 0;
    while start.elapsed() < length {
        let mut stream = TcpStream::connect(("127.0.0.1", port))?;
        for key in 0..200 {
            thread::sleep((pause * sent).saturating_sub(start.elapsed()));
            ask(&mut stream, key)?;
            sent += 1;
        }
    }
    Ok(sent.into())
}

fn ask(stream: &mut TcpStream, key: u8) -> Outcome<()> {
    stream.write_all(&[key])?;
    Ok(stream.read_exact(&mut [0])?)
}

/// Plants the slow request, and returns samples of the journal's size and of the server's memory.
fn watch(
    (server, port): (&Server, u16),
    folder: &Path,
    (start, length): (Instant, Duration),
) -> Outcome<Vec<(u64, u64)>> {
    println!("seconds  journal (bytes)  heap and stacks (kB)");
    let sample = |number| {
        thread::sleep((length * number / SAMPLES).saturating_sub(start.elapsed()));
        let mut files = fs::read_dir(folder)?.flatten();
        let journal = files.find(|it| it.path().extension().is_some_and(|it| it == "journal"));
        let journal = journal.ok_or("there is no journal")?.metadata()?.size();
        let status = fs::read_to_string(format!("/proc/{}/status", server.0.id()))?;
        // The pages of the program's code and of the journal come and go as the kernel likes.
        let resident = status.lines().find_map(|line| line.strip_prefix("RssAnon:"));
        let memory =
            resident.ok_or("the server has ended")?.trim_end_matches("kB").trim().parse()?;
        println!("{:7}  {journal:15}  {memory:20}", start.elapsed().as_secs());
        if number == PLANTED_AT {
            ask(&mut TcpStream::connect(("127.0.0.1", port))?, REBUILD)?;
        }
        Ok((journal, memory))
    };
    (1..=SAMPLES).map(sample).collect()
}

/// Whether a snapshot has `rebuild_index` as the main cause of the waits during its slowest request.
fn has_snapshot_with_cause(folder: &Scratch) -> Outcome<bool> {
    let is_snapshot = |name: &&String| name.contains("snapshot") && name.ends_with(".trace");
    for name in folder.entries().iter().filter(is_snapshot) {
        let whole = summary(folder, &[name])?;
        let mut omissions = whole["omissions"].as_array().into_iter().flatten();
        if !omissions.any(|it| it["kind"] == "kept_stretch") {
            return Err("the journal never filled up; give more seconds or more requests".into());
        }
        let mut states = whole["states"].as_array().into_iter().flatten();
        let slowest = &states.find(|it| it["state"] == "request").ok_or("no request")?["longest"];
        let (from, to) = (slowest["start"].to_string(), slowest["end"].to_string());
        let part = summary(folder, &[name, "--from", &from, "--to", &to])?;
        println!("{name}, from {from} s to {to} s: {}", part["findings"][0]["sentence"]);
        if part["delays"][0]["state"] == "rebuild_index" {
            return Ok(true);
        }
    }
    Ok(false)
}

fn summary(folder: &Scratch, arguments: &[&str]) -> Outcome<serde_json::Value> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg0("instr").args(["summary", "--json"]).args(arguments).current_dir(folder.path());
    Ok(serde_json::from_slice(&command.stderr(Stdio::inherit()).output()?.stdout)?)
}
