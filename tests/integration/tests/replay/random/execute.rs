//! One rank's run through a random program.

use instr_core::mpi::{Communicator, Peer};
use instr_examples::{ANY_SOURCE, ANY_TAG, Comm, PROC_NULL, Request, compute, sleep};
use instr_trace::model::BLOCKING_BYTES;

use super::collective::{Collective, Kind};
use super::ledger::Ledger;
use super::program::{Ending, MAX_RANKS, Matching, Mode, Program, Regroup, Sizes, Step, Transfer};
use crate::completing::{Completion, pause_between_polls};
use crate::small_mpi::zeros;

const READY_TAG: i32 = 10;
const NEVER_SENT_TAG: i32 = 11;
const FIRST_UNIQUE_TAG: i32 = 100;

/// Runs `program` as one rank of `world`, and returns what that rank expects of the traces.
pub fn run(program: &Program, world: &Comm) -> Ledger {
    let mut rank = Rank { world_size: world.size(), ..Rank::default() };
    // One entry for each regrouping so far, on every rank: `None` where it was left out.
    let mut created: Vec<Option<Comm>> = Vec::new();
    for (unique_tag, (pick, step)) in (FIRST_UNIQUE_TAG..).zip(&program.steps) {
        let comm = match pick % (created.len() + 1) {
            0 => Some(world),
            nth => created[nth - 1].as_ref(),
        };
        let new = comm.and_then(|comm| rank.step(comm, step, unique_tag));
        if matches!(step, Step::Regroup(_)) {
            created.push(new);
        }
    }
    program.last_completion.complete(rank.pending);
    rank.ledger
}

#[derive(Default)]
struct Rank {
    world_size: usize,
    /// The requests left for later.
    pending: Vec<Request<u8>>,
    ledger: Ledger,
}

impl Rank {
    /// Returns the communicator that the step made for this rank, if any.
    fn step(&mut self, comm: &Comm, step: &Step, unique_tag: i32) -> Option<Comm> {
        match step {
            Step::Message(transfer) => self.transfer(comm, transfer, unique_tag),
            Step::FanIn { to, sizes, ending } => {
                self.fan_in(comm, to % comm.size(), sizes, *ending)
            }
            Step::Shift { sizes, ring } => self.shift(comm, sizes, *ring),
            Step::Collective(call, ending) => self.collective(comm, call, *ending),
            Step::Regroup(regroup) => return self.regroup(comm, regroup),
            Step::Cancel { ending } => {
                let mut request = comm.irecv(ANY_SOURCE, NEVER_SENT_TAG);
                assert!(request.cancel());
                if let Some(completion) = ending {
                    completion.complete([request]);
                }
            }
            Step::Complete(completion) => completion.complete(self.pending.drain(..)),
            Step::Compute { flops } => compute(f64::from(*flops), || ()),
            Step::Sleep => sleep(1e-4),
        }
        None
    }

    fn transfer(&mut self, comm: &Comm, transfer: &Transfer, unique_tag: i32) {
        let (from, to) = (transfer.from % comm.size(), transfer.to % comm.size());
        // With a tag that others use, a receive from any source could take a later step's message.
        let tag = if transfer.matching == Matching::AnySource { unique_tag } else { transfer.tag };
        let tells_when_ready = transfer.mode == Mode::Ready && from != to;

        if comm.rank() == to {
            let src =
                if transfer.matching == Matching::AnySource { ANY_SOURCE } else { peer(from) };
            let wanted = if transfer.matching == Matching::AnyTag { ANY_TAG } else { Some(tag) };
            if from == to || tells_when_ready {
                // The send comes only after this call, which therefore must not block.
                self.pending.push(comm.irecv(src, wanted));
            } else {
                self.receive(comm, transfer, src, wanted);
            }
            if tells_when_ready {
                self.ledger.note_send(comm, from, 0);
                comm.send(from, READY_TAG, &zeros(0));
            }
        }
        if comm.rank() == from {
            if tells_when_ready {
                comm.recv::<u8>(to, READY_TAG);
            }
            self.send(comm, transfer, to, tag);
        }
    }

    fn receive(&mut self, comm: &Comm, transfer: &Transfer, src: Peer, tag: Option<i32>) {
        if transfer.matching == Matching::AfterProbe {
            assert_eq!(comm.probe(src, tag).bytes, transfer.bytes);
        }
        while transfer.matching == Matching::AfterIprobe && comm.iprobe(src, tag).is_none() {
            pause_between_polls();
        }
        match transfer.receive {
            Ending::Blocking => assert_eq!(comm.recv::<u8>(src, tag).data.len(), transfer.bytes),
            ending => self.end(comm.irecv(src, tag), ending),
        }
    }

    fn send(&mut self, comm: &Comm, transfer: &Transfer, to: usize, tag: i32) {
        self.ledger.note_send(comm, to, transfer.bytes);
        // The receiver answers a synchronous send that wouldn't wait by its size.
        let is_answered = (transfer.bytes as u64) < BLOCKING_BYTES && to != comm.rank();
        if matches!(transfer.mode, Mode::Synchronous) && is_answered {
            self.ledger.lowered_bytes += transfer.bytes;
        }
        let buf = zeros(transfer.bytes);
        let start = || match transfer.mode {
            Mode::Standard => comm.isend(to, tag, &buf),
            Mode::Synchronous => comm.issend(to, tag, &buf),
            Mode::Buffered => comm.ibsend(to, tag, &buf),
            Mode::Ready => comm.irsend(to, tag, &buf),
        };
        match (transfer.send, transfer.mode) {
            (Some(Ending::Blocking), Mode::Standard) => comm.send(to, tag, &buf),
            (Some(Ending::Blocking), Mode::Synchronous) => comm.ssend(to, tag, &buf),
            (Some(Ending::Blocking), Mode::Buffered) => comm.bsend(to, tag, &buf),
            (Some(Ending::Blocking), Mode::Ready) => comm.rsend(to, tag, &buf),
            (Some(ending), _) => self.end(start(), ending),
            (None, _) => start().free(),
        }
    }

    fn fan_in(&mut self, comm: &Comm, to: usize, sizes: &Sizes, ending: Option<Completion>) {
        let senders = 1..comm.size();
        if comm.rank() != to {
            self.ledger.note_send(comm, to, sizes[comm.rank()]);
            comm.send(to, comm.rank() as i32, &zeros(sizes[comm.rank()]));
        } else if let Some(completion) = ending {
            completion.complete(senders.map(|_| comm.irecv(ANY_SOURCE, ANY_TAG)));
        } else {
            senders.for_each(|_| drop(comm.recv::<u8>(ANY_SOURCE, ANY_TAG)));
        }
        // Or the wildcards could take a fast rank's next message.
        let barrier = Collective { kind: Kind::Barrier, root: 0, sizes: [0; MAX_RANKS] };
        self.collective(comm, &barrier, Ending::Blocking);
    }

    fn shift(&mut self, comm: &Comm, sizes: &Sizes, ring: bool) {
        let (rank, last) = (comm.rank(), comm.size() - 1);
        // A Sendrecv wholly with oneself has no TI line to account for.
        let ring = ring && last > 0;
        let (previous, next) = ((rank + last) % comm.size(), (rank + 1) % comm.size());
        let src = if ring || rank > 0 { peer(previous) } else { PROC_NULL };
        let dst = if ring || rank < last { peer(next) } else { PROC_NULL };
        if dst != PROC_NULL {
            self.ledger.note_send(comm, next, sizes[rank]);
        }
        comm.sendrecv(dst, rank as i32, &zeros(sizes[rank]), src, previous);
    }

    fn collective(&mut self, comm: &Comm, call: &Collective, ending: Ending) {
        let blocking = matches!(ending, Ending::Blocking);
        // SimGrid's actions serve the world, and any communicator with its ranks in its order.
        let like_world =
            (0..comm.size()).map(|local| comm.world_rank(local)).eq(0..self.world_size);
        if blocking && like_world {
            self.ledger.collective_actions.push(call.action(comm));
        } else if comm.rank() == 0 {
            self.ledger.lowered_bytes += call.lowered_bytes(comm, blocking);
        }
        if blocking { call.call(comm) } else { self.end(call.start(comm), ending) }
    }

    fn regroup(&mut self, comm: &Comm, regroup: &Regroup) -> Option<Comm> {
        let mut created = |new: Option<Comm>| {
            self.ledger.note_creation(new.as_ref());
            new
        };
        match *regroup {
            Regroup::Dup => created(Some(comm.dup())),
            Regroup::Create { first } => {
                created(comm.create(&Vec::from_iter((first..comm.size()).rev())))
            }
            Regroup::Split { colours, keys } => {
                let new = comm.split(colours[comm.rank()], keys[comm.rank()]);
                self.ledger.note_split(comm, new.as_ref());
                new
            }
            Regroup::GridSlice { rows, keep_rows } => {
                let rows = rows.min(comm.size());
                let grid = created(comm.cart_create(&[rows, comm.size() / rows]))?;
                let slice = grid.cart_sub(&[!keep_rows, keep_rows]);
                self.ledger.note_split(&grid, Some(&slice));
                Some(slice)
            }
        }
    }

    fn end(&mut self, request: Request<u8>, ending: Ending) {
        match ending {
            Ending::AtOnce(completion) => completion.complete([request]),
            _ => self.pending.push(request),
        }
    }
}

fn peer(rank: usize) -> Peer {
    Peer::Rank(rank as i64)
}
