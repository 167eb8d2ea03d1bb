//! Poisson's equation on a square grid, solved by conjugate gradients on four ranks.
//!
//! Each rank owns a band of rows. A product with the matrix starts the exchange of halos, works on
//! the inner rows while they travel, and only then waits for them.
//!
//! `cargo run --release --example conjugate_gradient` writes `conjugate_gradient.trace` and
//! `conjugate_gradient.ti`. Open and replay them with the commands that the `stencil` example
//! prints.

use instr_core::mpi::Peer;
use instr_core::{Tracer, state};
use instr_examples::{Comm, PROC_NULL, launch, wait_all};

const RANKS: usize = 4;
/// Unknowns along a side of the grid. Beyond its edges, the solution is 0.
const SIDE: usize = 96;
/// The solve ends when the residual has shrunk by this factor.
const TOLERANCE: f64 = 1e-10;
const MAX_ITERATIONS: u32 = 1000;
const HALO_TAG: i32 = 1;

/// The five-point Laplacian of `row`. An empty neighbour lies beyond the edge.
fn laplacian(above: &[f64], row: &[f64], below: &[f64]) -> Vec<f64> {
    let at = |row: &[f64], x: usize| row.get(x).copied().unwrap_or(0.0);
    let around =
        |x: usize| at(above, x) + at(below, x) + at(row, x.wrapping_sub(1)) + at(row, x + 1);
    (0..SIDE).map(|x| 4.0 * row[x] - around(x)).collect()
}

#[state("inner rows")]
fn multiply_inner_rows(rows: &[&[f64]]) -> Vec<f64> {
    rows.windows(3).flat_map(|three| laplacian(three[0], three[1], three[2])).collect()
}

/// The product of the matrix with the vector of which this rank holds `band`.
#[state("multiply")]
fn multiply(world: &Comm, band: &[f64]) -> Vec<f64> {
    let rows: Vec<&[f64]> = band.chunks(SIDE).collect();
    let last = rows.len() - 1;
    let [above, below] = [-1, 1].map(|step| match world.rank() as i64 + step {
        rank if (0..world.size() as i64).contains(&rank) => Peer::Rank(rank),
        _ => PROC_NULL,
    });

    let mut requests = [
        world.irecv(above, HALO_TAG),
        world.irecv(below, HALO_TAG),
        world.isend(above, HALO_TAG, rows[0]),
        world.isend(below, HALO_TAG, rows[last]),
    ];
    let inner = multiply_inner_rows(&rows);
    let halos = wait_all(&mut requests);

    let top = laplacian(&halos[0].data, rows[0], rows[1]);
    let bottom = laplacian(rows[last - 1], rows[last], &halos[1].data);
    [top, inner, bottom].concat()
}

fn dot(world: &Comm, left: &[f64], right: &[f64]) -> f64 {
    let share: f64 = left.iter().zip(right).map(|(a, b)| a * b).sum();
    world.allreduce(&[share], |a, b| a + b)[0]
}

/// `base + factor * step`.
fn add_scaled(base: &[f64], factor: f64, step: &[f64]) -> Vec<f64> {
    base.iter().zip(step).map(|(base, step)| base + factor * step).collect()
}

/// Returns this rank's band of the solution, and the number of iterations.
fn conjugate_gradient(world: &Comm, right_side: Vec<f64>) -> (Vec<f64>, u32) {
    let mut solution = vec![0.0; right_side.len()];
    let mut direction = right_side.clone();
    let mut residual = right_side;
    let mut squared_norm = dot(world, &residual, &residual);
    let goal = squared_norm * TOLERANCE * TOLERANCE;

    let mut iterations = 0;
    while squared_norm > goal && iterations < MAX_ITERATIONS {
        let image = multiply(world, &direction);
        let length = squared_norm / dot(world, &direction, &image);
        solution = add_scaled(&solution, length, &direction);
        residual = add_scaled(&residual, -length, &image);

        let previous = std::mem::replace(&mut squared_norm, dot(world, &residual, &residual));
        direction = add_scaled(&residual, squared_norm / previous, &direction);
        iterations += 1;
    }
    (solution, iterations)
}

/// A solution chosen in advance, and the right-hand side that leads to it. Both are made serially,
/// so that a fault in the exchange of halos cannot hide itself.
fn known_problem() -> (Vec<f64>, Vec<f64>) {
    let solution: Vec<f64> = (0..SIDE * SIDE).map(|cell| (cell as f64 / 100.0).sin()).collect();
    let row = |y: usize| solution.chunks(SIDE).nth(y).unwrap_or_default();
    let right_side =
        (0..SIDE).flat_map(|y| laplacian(row(y.wrapping_sub(1)), row(y), row(y + 1))).collect();
    (solution, right_side)
}

fn main() -> Result<(), instr_core::Error> {
    let (expected, right_side) = known_problem();
    let tracer =
        Tracer::builder().paje("conjugate_gradient.trace").ti("conjugate_gradient.ti").start()?;
    let results = launch(&tracer, RANKS, |world| {
        let (band, iterations) = conjugate_gradient(world, world.scatter(0, &right_side));
        (world.gather(0, &band), iterations)
    });
    let report = tracer.finish()?;

    let (solution, iterations) = &results[0];
    let close = solution.iter().zip(&expected).filter(|(a, b)| (*a - *b).abs() < 1e-6);
    assert_eq!(close.count(), SIDE * SIDE, "the solution is not the known one");
    println!("{iterations} iterations on {SIDE} x {SIDE} unknowns: equal to the known solution.");
    println!("\n{report}");
    Ok(())
}
