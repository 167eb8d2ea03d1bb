//! Whom `instr view --serve` answers, and with what. `browser/suites/served.js` tests its page.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, Command, Stdio};

use instr_tests::Scratch;
use rustix::process::{Pid, Signal, kill_process};

use super::{INSTR, assert_misuse, assert_refused, shell, with_trace};

struct Server {
    child: Child,
    socket: SocketAddr,
    /// The path with the token.
    root: String,
}

impl Server {
    /// Its temporary files are in `scratch`.
    fn start(scratch: &Scratch, trace: &str) -> Self {
        let mut command = Command::new(INSTR);
        command.args(["view", trace, "--serve"]).current_dir(scratch.path());
        let mut child =
            command.env("TMPDIR", scratch.path()).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (socket, token) = line.strip_prefix("http://").unwrap().split_once('/').unwrap();
        Self { child, socket: socket.parse().unwrap(), root: format!("/{token}") }
    }

    /// The status, and the whole answer.
    fn ask(&self, request: &str, headers: &str) -> (u16, String) {
        let (mut stream, mut answer) = (TcpStream::connect(self.socket).unwrap(), String::new());
        write!(stream, "{request} HTTP/1.0\r\n{headers}\r\n").unwrap();
        stream.read_to_string(&mut answer).unwrap();
        (answer.split(' ').nth(1).unwrap().parse().unwrap(), answer)
    }

    fn get(&self, path: &str) -> (u16, String) {
        self.ask(&format!("GET {path}"), &format!("Host: {}\r\n", self.socket))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = kill_process(Pid::from_child(&self.child), Signal::TERM);
        _ = self.child.wait();
    }
}

#[test]
fn only_a_request_with_the_token_and_a_local_host_is_answered() {
    let scratch = with_trace();
    let [server, other] = [(); 2].map(|()| Server::start(&scratch, "run.trace"));
    assert!(server.socket.ip().is_loopback());
    let root = &server.root;
    let (status, page) = server.get(root);
    assert!(
        status == 200
            && page.contains("Referrer-Policy: no-referrer")
            && page.ends_with("</html>\n")
    );

    let nearly = format!("{}/", &root[..root.len() - 2]);
    for path in ["/", "//", "/marks?from=0&to=1&rows=0-9", &other.root, &nearly] {
        assert_eq!(server.get(path).0, 403, "{path}");
    }
    let status_with = |headers: &str| server.ask(&format!("GET {root}"), headers).0;
    assert_eq!(status_with("Host: localhost:8000\r\n"), 200);
    for hosts in
        ["example.org", "localhost.example.org", "localhost:80@example.org", "localhost\r\nHost: b"]
    {
        assert_eq!(status_with(&format!("Host: {hosts}\r\n")), 403, "{hosts}");
    }
    assert_eq!(status_with(""), 403);
}

#[test]
fn nothing_but_the_trace_is_served() {
    let scratch = with_trace();
    let server = Server::start(&scratch, "run.trace");
    let root = &server.root;
    for path in ["run.trace", "../run.trace", "%2e%2e/run.trace", "marks/"] {
        assert_eq!(server.get(&format!("{root}{path}")).0, 404, "{path}");
    }
    for query in
        ["", "from=0&to=1", "from=2&to=1&rows=0-9", "from=nan&to=1&rows=0-9", "from=0&to=1&rows=-1"]
    {
        assert_eq!(server.get(&format!("{root}marks?{query}")).0, 400, "{query}");
    }
    assert_eq!(server.ask(&format!("DELETE {root}"), "Host: localhost\r\n").0, 405);
    let states = |query: &str| {
        let answer = server.get(&format!("{root}marks?{query}")).1;
        let marks: serde_json::Value =
            serde_json::from_str(answer.lines().last().unwrap()).unwrap();
        marks["states"]["steps"].as_array().unwrap().len()
    };
    let all = states("from=-1e308&to=1e308&rows=0-4294967295");
    assert!((1..all).contains(&states("from=0&to=100&rows=1-1")));
    assert_eq!([states("from=0&to=100&rows=90-99"), states("from=90&to=99&rows=0-9")], [0, 0]);
}

#[test]
fn tables_are_read_in_place_and_a_copy_of_another_trace_is_removed() {
    let scratch = with_trace();
    assert!(shell(&scratch, "instr convert run.trace run.parquet").status.success());
    let files = scratch.entries();
    let server = Server::start(&scratch, "run.parquet");
    assert_eq!(scratch.entries(), files);
    std::fs::remove_dir_all(scratch.join("run.parquet")).unwrap();
    let (status, answer) = server.get(&format!("{}marks?from=0&to=9&rows=0-9", server.root));
    assert!(status == 500 && answer.contains("the trace has changed"), "{answer}");

    let server = Server::start(&scratch, "run.trace");
    assert_eq!(scratch.entries().len(), 2);
    let taken = format!("instr view run.trace --serve --port {}", server.socket.port());
    assert_refused(&shell(&scratch, &taken), "cannot listen on port");
    drop(server);
    assert_eq!(scratch.entries(), ["run.trace"]);
    assert_refused(&shell(&scratch, "instr view missing.trace --serve"), "missing.trace");
    assert_misuse(&shell(&scratch, "instr view run.trace --serve -o page.html"), "--serve");
}
