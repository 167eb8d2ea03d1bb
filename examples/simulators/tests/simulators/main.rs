//! The programs, run as processes and judged by `pj_dump` and ViTE.

mod cluster;
mod factory;
mod madsim;
mod network;
mod options;
mod queueing;
mod run;
mod seeds;
