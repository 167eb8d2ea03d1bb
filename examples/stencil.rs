//! Heat spreading through a square plate, solved by four ranks that exchange messages.
//!
//! `cargo run --release --example stencil` checks the answer against a serial solve, writes
//! `stencil.trace` and `stencil.ti`, and prints how to open and replay them.
//!
//! The ranks are threads and the messages go through channels. All that instr needs is the
//! attributes below and the few lines of `main` that start and finish the tracer.

use std::ops::Range;
use std::path::Path;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::{env, thread};

use instr_core::{Extra, StateType, Tracer, mpi_call, state};

const RANKS: usize = 4;
/// Cells along a side of the plate.
const SIDE: usize = 768;
const STEPS: u32 = 100;
/// The peak temperature of the left edge. The other edges, and the plate at first, are at 0.
const HEATER: f64 = 100.0;

const HALO_TAG: i32 = 1;
const COLLECTIVE_TAG: i32 = 2;

// ---- The message layer ----

/// A message's tag and data.
type Packet = (i32, Vec<f64>);

/// One rank's ends of the channels that join every pair of ranks.
struct Endpoint {
    rank: usize,
    to: Vec<Sender<Packet>>,
    from: Vec<Receiver<Packet>>,
}

impl Endpoint {
    fn connect_all() -> Vec<Self> {
        let mut endpoints: Vec<Self> =
            (0..RANKS).map(|rank| Self { rank, to: Vec::new(), from: Vec::new() }).collect();
        for src in 0..RANKS {
            for dst in 0..RANKS {
                let (sender, receiver) = channel();
                endpoints[src].to.push(sender);
                endpoints[dst].from.push(receiver);
            }
        }
        endpoints
    }

    #[mpi_call(state = "MPI_Init")]
    fn init(&self) {}

    #[mpi_call(state = "MPI_Finalize")]
    fn finalize(self) {}

    // The peer, the tag and the size are read from the parameters `dst`, `tag` and `buf`.
    #[mpi_call(state = "MPI_Send")]
    fn send(&self, dst: usize, tag: i32, buf: &[f64]) {
        self.to[dst].send((tag, buf.to_vec())).expect("the receiver has gone");
    }

    // A receive gives no size: instr takes it from the matching send.
    #[mpi_call(state = "MPI_Recv")]
    fn recv(&self, src: usize, tag: i32) -> Vec<f64> {
        let (sent_tag, data) = self.from[src].recv().expect("the sender has gone");
        assert_eq!(sent_tag, tag, "messages must be received in the order sent");
        data
    }

    // Only the outermost operation counts, so this is one broadcast and not three sends.
    #[mpi_call(state = "MPI_Bcast")]
    fn bcast(&self, root: usize, buf: &mut [f64]) {
        if self.rank == root {
            for dst in (0..RANKS).filter(|&dst| dst != root) {
                self.send(dst, COLLECTIVE_TAG, buf);
            }
        } else {
            buf.copy_from_slice(&self.recv(root, COLLECTIVE_TAG));
        }
    }

    /// Replaces each value by its sum over all ranks.
    #[mpi_call(state = "MPI_Allreduce")]
    fn allreduce(&self, buf: &mut [f64]) {
        if self.rank == 0 {
            for src in 1..RANKS {
                for (sum, term) in buf.iter_mut().zip(self.recv(src, COLLECTIVE_TAG)) {
                    *sum += term;
                }
            }
        } else {
            self.send(0, COLLECTIVE_TAG, buf);
        }
        self.bcast(0, buf);
    }

    #[mpi_call(state = "MPI_Barrier")]
    fn barrier(&self) {
        self.allreduce(&mut []);
    }
}

// ---- The solver ----

/// Consecutive rows of the plate, between two halo rows that mirror the neighbours' nearest ones.
struct Strip {
    rows: Vec<Vec<f64>>,
    next: Vec<Vec<f64>>,
}

impl Strip {
    /// A cold strip. The heater is uneven, so that no two rows are alike.
    fn new(owned: Range<usize>, heater: f64) -> Self {
        let mut rows = vec![vec![0.0; SIDE]; owned.len() + 2];
        for (row, y) in rows[1..].iter_mut().zip(owned) {
            row[0] = heater * (y + 1) as f64 / SIDE as f64;
        }
        Self { next: rows.clone(), rows }
    }

    /// Moves each cell to the mean of its four neighbours. Returns the sum of squared changes.
    fn relax(&mut self) -> f64 {
        let mut change = 0.0;
        for (around, next) in self.rows.windows(3).zip(&mut self.next[1..]) {
            let (above, row, below) = (&around[0][..], &around[1][..], &around[2][..]);
            for (x, cell) in (1..).zip(&mut next[1..SIDE - 1]) {
                *cell = (above[x] + below[x] + row[x - 1] + row[x + 1]) / 4.0;
                change += (*cell - row[x]) * (*cell - row[x]);
            }
        }
        std::mem::swap(&mut self.rows, &mut self.next);
        change
    }

    fn owned_rows(&self) -> &[Vec<f64>] {
        &self.rows[1..self.rows.len() - 1]
    }
}

/// The solver's own states, in colours that stand out among those of the MPI calls.
#[derive(StateType)]
enum Phase {
    #[instr(color = "#1a7f37")]
    Relax,
    #[instr(color = "#ffd33d")]
    ExchangeHalos,
}

/// What the trace shows of each `Relax` state.
#[derive(Extra)]
struct Step {
    step: u32,
    change: f64,
}

#[state(Phase::Relax, extra = Step { step, change: *ret })]
fn relax(strip: &mut Strip, step: u32) -> f64 {
    strip.relax()
}

#[state(Phase::ExchangeHalos)]
fn exchange_halos(endpoint: &Endpoint, strip: &mut Strip) {
    let (rank, last) = (endpoint.rank, strip.rows.len() - 2);
    // For each neighbour: its rank, the row that it needs, and the halo that it fills.
    let above = (rank > 0).then(|| (rank - 1, 1, 0));
    let below = (rank + 1 < RANKS).then_some((rank + 1, last, last + 1));
    for (neighbour, edge, _) in above.into_iter().chain(below) {
        endpoint.send(neighbour, HALO_TAG, &strip.rows[edge]);
    }
    for (neighbour, _, halo) in above.into_iter().chain(below) {
        strip.rows[halo] = endpoint.recv(neighbour, HALO_TAG);
    }
}

/// One rank's share of the solve. Returns its strip, and the whole plate's last change.
fn solve(endpoint: Endpoint) -> (Strip, f64) {
    endpoint.init();
    let rank = endpoint.rank;
    // As if rank 0 alone had read the input.
    let mut heater = [if rank == 0 { HEATER } else { 0.0 }];
    endpoint.bcast(0, &mut heater);
    let mut strip = Strip::new(rank * SIDE / RANKS..(rank + 1) * SIDE / RANKS, heater[0]);
    endpoint.barrier();

    let mut change = [0.0];
    for step in 0..STEPS {
        exchange_halos(&endpoint, &mut strip);
        change = [relax(&mut strip, step)];
        endpoint.allreduce(&mut change);
    }
    endpoint.finalize();
    (strip, change[0])
}

fn check_against_serial_solve(results: &[(Strip, f64)]) {
    let mut plate = Strip::new(0..SIDE, HEATER);
    let mut serial_change = 0.0;
    for _ in 0..STEPS {
        serial_change = plate.relax();
    }
    let rows = results.iter().flat_map(|(strip, _)| strip.owned_rows());
    assert!(rows.eq(plate.owned_rows()), "the temperatures differ from the serial solve");
    // The ranks add the same terms in another order, which rounds differently.
    let close = |change: f64| (change / serial_change - 1.0).abs() < 1e-9;
    assert!(results.iter().all(|&(_, change)| close(change)), "the last change differs");
}

fn print_next_steps() {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR"));
    let here = env::current_dir().unwrap_or_default();
    let examples = examples.strip_prefix(here).unwrap_or(examples);
    println!("\nRead the trace (after `cargo install --locked --path instr-cli`):");
    println!("  instr summary stencil.trace");
    println!("  instr view stencil.trace -o stencil.html");
    println!("Or with other readers (Debian packages vite and pajeng):");
    println!("  vite stencil.trace");
    println!("  pj_dump -u stencil.trace");
    println!("Replay it on a simulated cluster (libsimgrid-dev):");
    println!(
        "  smpirun -np {RANKS} -platform '{}' -hostfile '{}' \
         --cfg=smpi/display-timing:yes -replay stencil.ti",
        examples.join("platform.xml").display(),
        examples.join("hostfile").display(),
    );
}

fn main() -> Result<(), instr_core::Error> {
    let tracer = Tracer::builder().paje("stencil.trace").ti("stencil.ti").start()?;
    let mut threads = Vec::new();
    for endpoint in Endpoint::connect_all() {
        let rank = tracer.rank(endpoint.rank);
        threads.push(thread::spawn(move || rank.run(|| solve(endpoint))));
    }
    let joined = threads.into_iter().map(|thread| thread.join().expect("a rank failed"));
    let results: Vec<_> = joined.collect();
    let report = tracer.finish()?;

    check_against_serial_solve(&results);
    println!("{SIDE} x {SIDE} cells, {STEPS} steps, {RANKS} ranks: equal to the serial solve.\n");
    println!("{report}");
    print_next_steps();
    Ok(())
}
