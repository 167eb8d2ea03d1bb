//! How the ranks of a run talk to each other while they write their trace.

use std::io;

use crate::model::WorldRank;

/// The messages that a rank sends in one exchange, at most one for each rank.
pub type Outgoing = Vec<(WorldRank, Vec<u8>)>;

/// Takes a message, and the rank that it comes from.
pub type Receiver<'a> = &'a mut dyn FnMut(WorldRank, &[u8]) -> io::Result<()>;

/// One rank's connection to all ranks, itself included.
pub trait Transport {
    /// All ranks call it together. Each gets the messages for it, in the order of their senders, and
    /// the greatest `word` that any rank has given.
    ///
    /// # Errors
    ///
    /// If `receive` fails, the connection breaks, or a rank has given up instead of calling this.
    fn exchange(&mut self, outgoing: Outgoing, word: u64, receive: Receiver<'_>)
    -> io::Result<u64>;
}

impl dyn Transport + '_ {
    /// The greatest word of any rank.
    pub(crate) fn greatest(&mut self, word: u64) -> io::Result<u64> {
        self.exchange(Vec::new(), word, &mut |_, _| Ok(()))
    }

    /// Sends `question` to `root`, whose `answer` makes a reply to each rank's question.
    pub(crate) fn ask(
        &mut self,
        root: WorldRank,
        question: Vec<u8>,
        answer: impl FnOnce(&[Vec<u8>]) -> io::Result<Vec<Vec<u8>>>,
    ) -> io::Result<Vec<u8>> {
        let (mut askers, mut questions, mut reply) = (Vec::new(), Vec::new(), Vec::new());
        self.exchange(vec![(root, question)], 0, &mut |asker, question| {
            askers.push(asker);
            questions.push(question.into());
            Ok(())
        })?;
        let replies = if askers.is_empty() { Vec::new() } else { answer(&questions)? };
        self.exchange(askers.into_iter().zip(replies).collect(), 0, &mut |_, bytes| {
            reply = bytes.into();
            Ok(())
        })?;
        Ok(reply)
    }
}

/// The error of a rank whose records can only be understood together with all others.
pub(crate) fn needs_all_journals(reason: &str) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, reason)
}
