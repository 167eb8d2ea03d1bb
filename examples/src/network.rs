//! Matches sends with receives, in MPI's order. Nothing here is traced.

use std::any::Any;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};

/// What a message can be made of.
pub trait Datum: Copy + Send + Sync + 'static {}

impl<T: Copy + Send + Sync + 'static> Datum for T {}

/// Keeps apart the messages of different communicators, and those of collectives from the user's.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Context {
    PointToPoint(u64),
    Collective(u64),
}

#[derive(Clone)]
pub(crate) struct Message {
    pub context: Context,
    /// The sender's rank in the communicator.
    pub source: usize,
    pub tag: i32,
    pub bytes: usize,
    /// A `Vec` of some [`Datum`].
    pub payload: Arc<dyn Any + Send + Sync>,
}

/// The messages that a receive accepts. `None` is a wildcard.
#[derive(Clone, Copy)]
pub(crate) struct Pattern {
    pub context: Context,
    pub source: Option<usize>,
    pub tag: Option<i32>,
}

impl Pattern {
    fn accepts(&self, message: &Message) -> bool {
        self.context == message.context
            && self.source.is_none_or(|source| source == message.source)
            && self.tag.is_none_or(|tag| tag == message.tag)
    }
}

/// One end of a transfer. It holds the message from the moment that the two ends have met.
pub(crate) type Ticket = Arc<OnceLock<Message>>;

/// What has not been matched yet at one rank, oldest first.
#[derive(Default)]
pub(crate) struct Mailbox {
    sends: Vec<(Message, Ticket)>,
    receives: Vec<(Pattern, Ticket)>,
}

impl Mailbox {
    /// The message that a receive of `pattern` would take now.
    pub fn peek(&self, pattern: Pattern) -> Option<&Message> {
        self.sends.iter().map(|(message, _)| message).find(|message| pattern.accepts(message))
    }
}

struct Shared {
    mailboxes: Vec<Mailbox>,
    running: usize,
    /// The ranks that have found nothing to do since the last change.
    blocked: usize,
    changes: u64,
    aborted: bool,
}

/// The mailboxes of all ranks, which are named here by their rank in the world.
pub(crate) struct Network {
    shared: Mutex<Shared>,
    changed: Condvar,
}

impl Network {
    pub fn new(ranks: usize) -> Self {
        let mailboxes = (0..ranks).map(|_| Mailbox::default()).collect();
        let shared = Shared { mailboxes, running: ranks, blocked: 0, changes: 0, aborted: false };
        Self { shared: Mutex::new(shared), changed: Condvar::new() }
    }

    pub fn post_send(&self, receiver: usize, message: Message) -> Ticket {
        self.change(|shared| {
            let Mailbox { sends, receives } = &mut shared.mailboxes[receiver];
            if let Some(oldest) = receives.iter().position(|(pattern, _)| pattern.accepts(&message))
            {
                return deliver(message, receives.remove(oldest).1);
            }
            let ticket = Ticket::default();
            sends.push((message, ticket.clone()));
            ticket
        })
    }

    pub fn post_receive(&self, receiver: usize, pattern: Pattern) -> Ticket {
        self.change(|shared| {
            let Mailbox { sends, receives } = &mut shared.mailboxes[receiver];
            if let Some(oldest) = sends.iter().position(|(message, _)| pattern.accepts(message)) {
                let (message, ticket) = sends.remove(oldest);
                return deliver(message, ticket);
            }
            let ticket = Ticket::default();
            receives.push((pattern, ticket.clone()));
            ticket
        })
    }

    /// Takes back a receive, unless it has been matched.
    pub fn withdraw_receive(&self, receiver: usize, ticket: &Ticket) -> bool {
        self.change(|shared| {
            let receives = &mut shared.mailboxes[receiver].receives;
            let position = receives.iter().position(|(_, posted)| Arc::ptr_eq(posted, ticket));
            position.map(|position| receives.remove(position)).is_some()
        })
    }

    /// Looks at the mailbox of `rank` without waiting.
    pub fn inspect<R>(&self, rank: usize, look: impl FnOnce(&Mailbox) -> R) -> R {
        let shared = self.lock();
        assert!(!shared.aborted, "another rank has failed");
        look(&shared.mailboxes[rank])
    }

    /// Blocks `rank` until `look` finds something.
    pub fn wait_for<R>(&self, rank: usize, look: impl Fn(&Mailbox) -> Option<R>) -> R {
        let mut shared = self.lock();
        loop {
            assert!(!shared.aborted, "another rank has failed");
            if let Some(found) = look(&shared.mailboxes[rank]) {
                return found;
            }
            shared.blocked += 1;
            assert!(shared.blocked < shared.running, "deadlock: every rank is waiting");
            let seen = shared.changes;
            let woken = self.changed.wait_while(shared, |shared| shared.changes == seen);
            shared = woken.unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Notes that a rank has ended. If it `failed`, the others fail too instead of hanging.
    pub fn leave(&self, failed: bool) {
        self.change(|shared| {
            shared.running -= 1;
            shared.aborted |= failed;
        });
    }

    fn change<R>(&self, apply: impl FnOnce(&mut Shared) -> R) -> R {
        let mut shared = self.lock();
        shared.blocked = 0;
        shared.changes += 1;
        self.changed.notify_all();
        apply(&mut shared)
    }

    /// A rank that panics leaves the mailboxes whole, so a poisoned lock is still good.
    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Completes the end that came first. The end that came second shares its ticket.
fn deliver(message: Message, ticket: Ticket) -> Ticket {
    ticket.get_or_init(|| message);
    ticket
}
