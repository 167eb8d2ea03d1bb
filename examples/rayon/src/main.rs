//! Zooms into the Mandelbrot set. Each frame is rendered in parallel and then blurred by one
//! thread, while the pool is idle. The summary finds that serial section:
//!
//! ```sh
//! cargo run --release -p instr-rayon-example
//! instr summary mandelbrot.trace
//! ```

use instr_core::state;
use rayon::prelude::*;

const SIZE: usize = 192;
const FRAMES: i32 = 4;
const BLUR_RADIUS: usize = 6;

fn iterations(real: f64, imaginary: f64) -> u8 {
    let (mut x, mut y) = (0.0, 0.0);
    let escapes = |_: &u8| {
        (x, y) = (x * x - y * y + real, 2.0 * x * y + imaginary);
        x * x + y * y > 4.0
    };
    (0..u8::MAX).find(escapes).unwrap_or(u8::MAX)
}

#[state]
fn render_row(row: usize, pixels: &mut [u8], width: f64) {
    let offset = |index: usize| (index as f64 / SIZE as f64 - 0.5) * width;
    for (column, pixel) in pixels.iter_mut().enumerate() {
        *pixel = iterations(-0.745 + offset(column), 0.113 + offset(row));
    }
}

#[state]
fn render(width: f64) -> Vec<u8> {
    let mut image = vec![0; SIZE * SIZE];
    image.par_chunks_mut(SIZE).enumerate().for_each(|(row, pixels)| render_row(row, pixels, width));
    image
}

#[state]
fn blur(image: &[u8]) -> Vec<u8> {
    let around =
        |index: usize| index.saturating_sub(BLUR_RADIUS)..SIZE.min(index + BLUR_RADIUS + 1);
    let mean = |index: usize| {
        let (rows, columns) = (around(index / SIZE), around(index % SIZE));
        let count = rows.len() * columns.len();
        let pixels = rows.flat_map(|row| &image[row * SIZE..][columns.clone()]);
        (pixels.map(|&pixel| usize::from(pixel)).sum::<usize>() / count) as u8
    };
    (0..image.len()).map(mean).collect()
}

#[instr_core::main(paje = "mandelbrot.trace")]
fn main() {
    for frame in 0..FRAMES {
        let image = blur(&render(3.0 / 4_f64.powi(frame)));
        let brightness = image.iter().map(|&pixel| usize::from(pixel)).sum::<usize>() / image.len();
        println!("frame {frame}: mean brightness {brightness}");
    }
}
