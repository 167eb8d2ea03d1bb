//! Heat spreads through a plate, of which each rank has some rows.
//!
//! ```sh
//! cargo build --release -p instr-mpi --example heat
//! mpirun -n 4 target/release/examples/heat [SIDE [STEPS]]
//! ```
//!
//! This writes `instr.trace`, with the phases below and the MPI calls inside them.

use instr_core::state;
use instr_mpi as _;
use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};

/// A rank's rows, between a copy of the row above them and one of the row below.
struct Strip {
    width: usize,
    now: Vec<f64>,
    next: Vec<f64>,
}

#[state]
impl Strip {
    /// The plate is cold, and its upper edge is kept hot.
    fn set_up(world: &SimpleCommunicator, side: usize) -> Self {
        let (rank, ranks) = (world.rank() as usize, world.size() as usize);
        let rows = side * (rank + 1) / ranks - side * rank / ranks;
        let mut now = vec![0.0; (rows + 2) * side];
        now[..side].fill(if rank == 0 { 100.0 } else { 0.0 });
        Self { width: side, next: now.clone(), now }
    }

    fn exchange(&mut self, world: &SimpleCommunicator) {
        let (above, rest) = self.now.split_at_mut(self.width);
        let (own, below) = rest.split_at_mut(rest.len() - self.width);
        let (first, last) = (&own[..self.width], &own[own.len() - self.width..]);
        let sides = [(world.rank() - 1, first, above), (world.rank() + 1, last, below)];
        mpi::request::multiple_scope(4, |scope, requests| {
            for (rank, edge, copy) in sides {
                if (0..world.size()).contains(&rank) {
                    let neighbour = world.process_at_rank(rank);
                    requests.add(neighbour.immediate_receive_into(scope, copy));
                    requests.add(neighbour.immediate_send(scope, edge));
                }
            }
            requests.wait_all(&mut Vec::new());
        });
    }

    /// Returns the sum of the squared changes.
    fn relax(&mut self) -> f64 {
        let (width, now) = (self.width, &self.now);
        let mut change = 0.0;
        for row in (width..now.len() - width).step_by(width) {
            for at in row + 1..row + width - 1 {
                self.next[at] =
                    (now[at - 1] + now[at + 1] + now[at - width] + now[at + width]) / 4.0;
                change += (self.next[at] - now[at]).powi(2);
            }
        }
        std::mem::swap(&mut self.now, &mut self.next);
        change
    }
}

#[state]
fn residual(world: &SimpleCommunicator, change: f64) -> f64 {
    let mut sum = 0.0_f64;
    world.all_reduce_into(&change, &mut sum, SystemOperation::sum());
    sum.sqrt()
}

/// Takes `steps` on a plate of `side` by `side` points.
pub fn solve(side: usize, steps: usize) {
    let universe = mpi::initialize().expect("MPI is initialized once");
    let (world, start) = (universe.world(), mpi::time());
    assert!(side >= world.size() as usize, "each rank needs a row");
    let mut strip = Strip::set_up(&world, side);
    let mut last = 0.0;
    for _ in 0..steps {
        strip.exchange(&world);
        last = residual(&world, strip.relax());
    }
    if world.rank() == 0 {
        println!("residual {last:.6} after {steps} steps, in {:.6} s", mpi::time() - start);
    }
}

fn main() -> Result<(), std::num::ParseIntError> {
    let argument =
        |place, default| std::env::args().nth(place).map_or(Ok(default), |it| it.parse());
    solve(argument(1, 512)?, argument(2, 100)?);
    Ok(())
}
