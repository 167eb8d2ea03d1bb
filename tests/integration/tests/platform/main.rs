//! A simulated platform, its use and its actors, as `pj_dump`, ViTE and `dot` read them.

mod actors;
mod by_name;
mod charges;
mod graphviz;
mod grid;
mod migration;
mod network;
mod random;
mod ranks;
mod rows;
mod simgrid;
mod tracers;
mod unordered;
mod usage;
