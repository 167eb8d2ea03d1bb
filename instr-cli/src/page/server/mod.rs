//! Serves a page to a browser on this machine, with the marks that it asks for.
//!
//! `gate` decides who may ask, and `part` reads what is asked for. No request names a file.

mod gate;
mod part;

use std::io::{self, Cursor};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Mutex, PoisonError};

use tiny_http::{Header, Method, Request, Response};

use super::document::{Document, Layout};
use super::html;
use crate::input::Tables;
use gate::Gate;
use part::Part;

/// They keep the token and the trace from other sites and from the browser's cache.
const HEADERS: [(&str, &str); 5] = [
    ("Cache-Control", "no-store"),
    ("Content-Security-Policy", "frame-ancestors 'none'"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
];

type Answer = Response<Cursor<Vec<u8>>>;

/// A port on the loopback interface, and the token that opens it.
pub struct Server {
    listener: TcpListener,
    gate: Gate,
}

struct Site<'a> {
    gate: Gate,
    page: Vec<u8>,
    /// The lock lets one part be read at a time, which bounds the memory.
    runs: Mutex<Vec<(&'a Tables, Layout<'a>)>>,
    during: [f64; 2],
}

impl Server {
    /// Port 0 is any that is free.
    pub fn bind(port: u16) -> io::Result<Self> {
        Ok(Self { listener: TcpListener::bind((Ipv4Addr::LOCALHOST, port))?, gate: Gate::new()? })
    }

    /// Serves until the process ends. `tables` are those of the document's runs, and `announce` gets
    /// the page's address once it can be opened.
    pub fn serve<'a>(
        self,
        document: Document<'a>,
        tables: &'a [Tables],
        announce: impl FnOnce(&str) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut page = Vec::new();
        html::write(&document, &mut page)?;
        let address = format!("http://{}{}", self.listener.local_addr()?, self.gate.root());
        let (layouts, during) = document.into_layouts();
        let runs = Mutex::new(tables.iter().zip(layouts).collect());
        let site = &Site { gate: self.gate, page, runs, during };
        let server =
            tiny_http::Server::from_listener(self.listener, None).map_err(io::Error::other)?;
        announce(&address)?;
        // With a thread for each request, a slow client holds up nobody else.
        std::thread::scope(|scope| {
            loop {
                let request = server.recv()?;
                std::thread::Builder::new().spawn_scoped(scope, move || {
                    let answer = site.answer(&request);
                    // The browser may have gone.
                    _ = request.respond(answer);
                })?;
            }
        })
    }
}

impl Site<'_> {
    fn answer(&self, request: &Request) -> Answer {
        let hosts = request.headers().iter().filter(|header| header.field.equiv("Host"));
        let hosts: Vec<_> = hosts.map(|header| header.value.as_str()).collect();
        let Some(rest) = self.gate.admit(&hosts, request.url()) else {
            return refusal(403, "Open the address that `instr view --serve` has printed.");
        };
        if !matches!(request.method(), Method::Get | Method::Head) {
            return refusal(405, "Only GET is allowed.");
        }
        match rest.split_once('?').unwrap_or((rest, "")) {
            ("", _) => answer(200, "text/html; charset=utf-8", self.page.clone()),
            ("marks", query) => self.marks(query),
            _ => refusal(404, "There is no such page."),
        }
    }

    fn marks(&self, query: &str) -> Answer {
        let Some(part) = Part::parse(query) else {
            return refusal(400, "Expected marks?from=SECONDS&to=SECONDS&rows=FIRST-LAST,...");
        };
        let runs = self.runs.lock().unwrap_or_else(PoisonError::into_inner);
        match part.read(&runs, self.during) {
            Ok(json) => answer(200, "application/json", json),
            Err(error) => refusal(500, &format!("{error:#}")),
        }
    }
}

fn refusal(status: u16, reason: &str) -> Answer {
    answer(status, "text/plain; charset=utf-8", reason.into())
}

fn answer(status: u16, content_type: &str, body: Vec<u8>) -> Answer {
    let mut response = Response::from_data(body).with_status_code(status);
    for (name, value) in HEADERS.into_iter().chain([("Content-Type", content_type)]) {
        response.add_header(Header::from_bytes(name, value).expect("the headers are ASCII"));
    }
    response
}
