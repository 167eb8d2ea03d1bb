//! The options: what each does, where they come from, how they mix, and what is said of them.

mod comments;
mod effects;
mod help;
mod mistakes;
mod pairwise;
mod run;
mod selection;
mod sources;
