//! Brings the journals that the collecting rank can't see to its folder.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use instr_trace::model::WorldRank;

use super::peers::{Broken, Peers};

/// A journal travels in pieces of this size, each with one more byte: whether it could be read.
const PIECE_BYTES: u64 = 1 << 20;

/// Where a rank's journal is in the end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// The collector sees it where it is.
    Shared,
    /// The collector has a copy.
    Copied,
    /// It could not be read, or the collector could not store it.
    Stranded,
}

/// All ranks must call it. `own` is this rank's closed journal, and `place_of` says where the
/// collector keeps each rank's.
pub fn gather(
    peers: &Peers,
    collector: WorldRank,
    own: Option<&Path>,
    place_of: impl Fn(WorldRank) -> PathBuf,
) -> Result<Fate, Broken> {
    let length_of = |path: &Path| fs::metadata(path).map_or(0, |file| file.len());
    // Closing a file makes a network file system send what it has of it.
    own.inspect(|path| drop(File::options().write(true).open(path)));
    let lengths = peers.share([own.map_or(0, length_of)])?.into_flattened();
    let collects = peers.rank == collector;
    let is_unseen =
        |(rank, &length)| collects && length > 0 && length_of(&place_of(rank)) != length;
    let unseen = peers.ranks().zip(&lengths).map(is_unseen).map(u8::from).collect();
    let unseen = peers.with_patience(1 + lengths.len() / 1024).broadcast(collector, unseen)?;
    let travellers: Vec<(WorldRank, u64)> =
        peers.ranks().zip(lengths).filter(|(rank, _)| unseen[rank.0 as usize] != 0).collect();
    if travellers.is_empty() {
        return Ok(Fate::Shared);
    }
    let own_length = travellers.iter().find(|(rank, _)| *rank == peers.rank).map(|own| own.1);
    let fate = match own.zip(own_length) {
        _ if collects => take_all(peers, &travellers, place_of).map(|()| Fate::Shared)?,
        Some((path, length)) => {
            give(&peers.with_patience(1 + travellers.len() / 64), collector, path, length)?
        }
        None => Fate::Shared,
    };
    // Ranks that are done wait for the others, whose journals' fates don't change theirs.
    let pieces: u64 = travellers.iter().map(|(_, length)| length.div_ceil(PIECE_BYTES)).sum();
    _ = peers.meet(peers.with_patience(1 + pieces as usize / 64).timeout);
    Ok(fate)
}

/// The size of a journal's piece of that number, if it has so many.
fn piece_bytes(length: u64, number: u64) -> Option<usize> {
    let left = length.checked_sub(number * PIECE_BYTES).filter(|&left| left > 0)?;
    Some(left.min(PIECE_BYTES) as usize)
}

fn give(peers: &Peers, collector: WorldRank, path: &Path, length: u64) -> Result<Fate, Broken> {
    let (mut file, mut piece) = (File::open(path).ok(), Vec::new());
    for bytes in (0..).map_while(|number| piece_bytes(length, number)) {
        piece.resize(bytes, 0);
        file = file.filter(|mut file| file.read_exact(&mut piece).is_ok());
        piece.push(file.is_some().into());
        piece = peers.send(collector, piece)?;
    }
    Ok(if peers.hear(collector)? != 0 { Fate::Copied } else { Fate::Stranded })
}

/// A journal that has partly arrived. Dropping it removes what is not complete.
struct Arrival {
    part: PathBuf,
    is_intact: bool,
}

impl Drop for Arrival {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.part);
    }
}

/// The ranks take turns, so that none waits for the whole of another's journal. One file is open at
/// a time.
fn take_all(
    peers: &Peers,
    travellers: &[(WorldRank, u64)],
    place_of: impl Fn(WorldRank) -> PathBuf,
) -> Result<(), Broken> {
    let arrival = |&(rank, _): &(WorldRank, u64)| Arrival {
        part: place_of(rank).with_extension("part"),
        is_intact: true,
    };
    let mut arrivals: Vec<Arrival> = travellers.iter().map(arrival).collect();
    let longest = travellers.iter().map(|&(_, length)| length).max().unwrap_or_default();
    let mut piece = Vec::new();
    for number in 0..longest.div_ceil(PIECE_BYTES) {
        for (&(rank, length), arrival) in travellers.iter().zip(&mut arrivals) {
            let Some(bytes) = piece_bytes(length, number) else { continue };
            piece.resize(bytes + 1, 0);
            piece = peers.receive(rank, piece)?;
            let was_read = piece.pop() == Some(1);
            let file = || File::options().create(true).append(true).open(&arrival.part);
            arrival.is_intact = arrival.is_intact
                && was_read
                && file().and_then(|mut file| file.write_all(&piece)).is_ok();
            if piece_bytes(length, number + 1).is_none() {
                let is_kept =
                    arrival.is_intact && fs::rename(&arrival.part, place_of(rank)).is_ok();
                peers.tell(rank, is_kept.into())?;
            }
        }
    }
    Ok(())
}
