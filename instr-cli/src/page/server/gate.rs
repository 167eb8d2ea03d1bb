//! Decides which requests are answered.

use std::io;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use sha2::{Digest, Sha256};

/// Another site can make its own name lead to this machine, but not send one of these as its `Host`.
const LOCAL_NAMES: [&str; 2] = ["127.0.0.1", "localhost"];

/// The token keeps out the machine's other users, and web pages that try its ports.
pub struct Gate {
    token: String,
}

impl Gate {
    pub fn new() -> io::Result<Self> {
        let mut bytes = [0; 24];
        getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self { token: BASE64_URL_SAFE_NO_PAD.encode(bytes) })
    }

    /// The path under which everything lies.
    pub fn root(&self) -> String {
        format!("/{}/", self.token)
    }

    /// What follows the root in `url`, if the request may pass. `hosts` are its `Host` headers.
    pub fn admit<'a>(&self, hosts: &[&str], url: &'a str) -> Option<&'a str> {
        let (token, rest) = url.strip_prefix('/')?.split_once('/')?;
        // Comparing digests takes no longer for a guess that is nearly right.
        let has_token = Sha256::digest(token) == Sha256::digest(&self.token);
        (has_token && matches!(hosts, [host] if is_local(host))).then_some(rest)
    }
}

/// Any port will do, since an SSH tunnel may have another than the server.
fn is_local(host: &str) -> bool {
    let (name, port) = host.split_once(':').unwrap_or((host, "80"));
    port.parse::<u16>().is_ok() && LOCAL_NAMES.iter().any(|it| it.eq_ignore_ascii_case(name))
}
