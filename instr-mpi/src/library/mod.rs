//! The MPI library of this process. Nothing is linked: its functions and its ABI are found at run
//! time, so that one build serves every MPI.

mod abi;
mod functions;
mod handles;
pub mod loader;

pub use abi::{abi, detect};
pub use functions::*;
pub use handles::*;
