//! What the programs share. None of it is about tracing.
//!
//! | Program | Simulator | Subject |
//! |---|---|---|
//! | `cluster` | simcore | A scheduler that places jobs on hosts |
//! | `factory` | NeXosim | Production lines, simulated on several threads |
//! | `network` | turmoil | A server and its clients, one of which is cut off for a while |
//! | `queueing` | none | Clients whose requests queue at three servers |
//!
//! In each, the lines that tracing adds end in `// instr`.

/// The numbers that follow the program's name in `args`. Those left out keep their `defaults`.
///
/// Anything else prints `usage` and ends the process with status 2.
pub fn numbers<const N: usize>(args: &[String], usage: &str, mut defaults: [u64; N]) -> [u64; N] {
    for (index, text) in args.iter().skip(1).enumerate() {
        let (Some(slot), Ok(number)) = (defaults.get_mut(index), text.parse()) else {
            eprintln!("unexpected argument `{text}`\nusage: {usage} [--cfg=tracing/NAME:VALUE]...");
            std::process::exit(2);
        };
        *slot = number;
    }
    defaults
}
