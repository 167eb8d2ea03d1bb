//! What a rank expects of the traces, noted as it runs and with no help from instr.

use instr_core::mpi::Communicator;
use instr_examples::Comm;
use instr_tests::{Message, PajeDump, TiTrace};

#[derive(Default)]
pub struct Ledger {
    /// The point-to-point messages that the rank sent.
    sent: Vec<Message>,
    /// Its collectives that SimGrid has an action for, as `Collective::action` writes them.
    pub collective_actions: Vec<String>,
    /// Its share of the bytes that the other collectives, and new communicators, cost.
    pub lowered_bytes: usize,
}

impl Ledger {
    pub fn note_send(&mut self, comm: &Comm, to: usize, bytes: usize) {
        let (from, to) = (comm.world_rank(comm.rank()), comm.world_rank(to));
        self.sent.push(Message { from, to, bytes: bytes as u64 });
    }

    /// SimGrid spends a 4-byte broadcast on each new communicator.
    pub fn note_creation(&mut self, new: Option<&Comm>) {
        if new.is_some_and(|new| new.rank() != 0) {
            self.lowered_bytes += 4;
        }
    }

    /// Before that, a split gathers 8 bytes to rank 0, which answers the ranks that have a colour.
    pub fn note_split(&mut self, parent: &Comm, new: Option<&Comm>) {
        if parent.rank() != 0 {
            self.lowered_bytes += if new.is_some() { 8 + 8 } else { 8 };
        }
        self.note_creation(new);
    }
}

/// Checks both traces against the ledgers of all ranks.
pub fn audit(ledgers: &[Ledger], paje: &PajeDump, ti: &TiTrace) {
    let mut sent: Vec<Message> = ledgers.iter().flat_map(|ledger| ledger.sent.clone()).collect();
    sent.sort();
    assert_eq!(paje.messages(), sent, "the arrows are not the messages sent");

    let mut lowered = ti.paired_messages();
    for message in &sent {
        let written = lowered.binary_search(message);
        lowered.remove(written.unwrap_or_else(|_| panic!("the TI trace lacks {message:?}")));
    }
    assert_eq!(
        lowered.iter().map(|message| message.bytes as usize).sum::<usize>(),
        ledgers.iter().map(|ledger| ledger.lowered_bytes).sum::<usize>(),
        "the bytes of the lowered collectives",
    );

    assert_eq!(ti.ranks(), ledgers.len());
    for (rank, ledger) in ledgers.iter().enumerate() {
        let (written, expected) = (collective_actions(ti, rank), &ledger.collective_actions);
        assert!(
            written.len() == expected.len()
                && written.iter().zip(expected).all(|(line, pattern)| fits(line, pattern)),
            "rank {rank} has the collectives {written:#?} instead of {expected:#?}",
        );
    }
}

fn collective_actions(ti: &TiTrace, rank: usize) -> Vec<String> {
    const OTHERS: [&str; 9] =
        ["init", "finalize", "compute", "sleep", "send", "isend", "recv", "irecv", "wait"];
    let collectives =
        ti.actions(rank).iter().filter(|action| !OTHERS.contains(&action.name.as_str()));
    collectives.map(ToString::to_string).collect()
}

/// Whether `line` has the words of `pattern`, in which `*` is any word.
fn fits(line: &str, pattern: &str) -> bool {
    let (words, wanted) = (line.split(' '), pattern.split(' '));
    words.clone().count() == wanted.clone().count()
        && words.zip(wanted).all(|(word, wanted)| wanted == "*" || word == wanted)
}
