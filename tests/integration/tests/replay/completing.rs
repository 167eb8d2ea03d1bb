//! The eight ways to complete a set of requests.

use std::thread;
use std::time::Duration;

use instr_examples::{Request, test_all, test_any, test_some, wait_all, wait_any, wait_some};

/// The MPI call that is repeated until no request is left.
#[derive(Clone, Copy, Debug)]
pub enum Completion {
    Wait,
    Waitall,
    Waitany,
    Waitsome,
    Test,
    Testall,
    Testany,
    Testsome,
}

impl Completion {
    pub const ALL: &[Self] = &[
        Self::Wait,
        Self::Waitall,
        Self::Waitany,
        Self::Waitsome,
        Self::Test,
        Self::Testall,
        Self::Testany,
        Self::Testsome,
    ];

    /// Completes all the requests. `Wait` and `Test` go from the newest to the oldest, since
    /// that is the order that SimGrid cannot follow by itself.
    pub fn complete(self, requests: impl IntoIterator<Item = Request<u8>>) {
        let mut requests: Vec<_> = requests.into_iter().collect();
        while let Some(newest) = requests.last_mut() {
            let completed = match self {
                Self::Wait => newest.wait().request.iter().count(),
                Self::Waitall => wait_all(&mut requests).len(),
                Self::Waitany => wait_any(&mut requests).iter().count(),
                Self::Waitsome => wait_some(&mut requests).len(),
                Self::Test => newest.test().iter().count(),
                Self::Testall => test_all(&mut requests).map_or(0, |all| all.len()),
                Self::Testany => test_any(&mut requests).iter().count(),
                Self::Testsome => test_some(&mut requests).len(),
            };
            if completed == 0 {
                pause_between_polls();
            }
            requests.retain(|request| request.id().is_some());
        }
    }
}

/// Every poll is a state, so polling at full speed would make a huge trace.
pub fn pause_between_polls() {
    thread::sleep(Duration::from_micros(200));
}
