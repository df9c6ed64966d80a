//! An automatic verifier for OCaml, and a solver for constrained Horn clauses.
//!
//! Engines run in worker processes, behind one [`queue::Queue`]. [`verify`] and [`prove`] give it
//! the attempts of the [`ladder`], and [`solve`] those of the Horn engine's schedule. Their results
//! come with evidence, which [`report`] puts into words.
//!
//! ```no_run
//! use std::sync::Arc;
//! use std::time::{Duration, Instant};
//!
//! use hornpipe::queue::Queue;
//! use hornpipe::source::{self, Sources};
//! use hornpipe::{Decision, Limits, Tactics};
//!
//! let queue = Queue::new("hornpipe".into(), 2);
//! let limits = Limits { deadline: Instant::now() + Duration::from_secs(10), memory: 1 << 30 };
//! let sources = Arc::new(Sources::new(vec![source::read("iter.ml".as_ref()).unwrap()]));
//! let program = hornpipe::compile(&sources, &Default::default(), limits).unwrap();
//! let verified = hornpipe::verify(&queue, program, Tactics::default(), limits, &mut vec![]).unwrap();
//! assert!(verified.decisions.iter().all(|decision| matches!(decision, Decision::Proved(_))));
//! ```

pub mod backend;
pub mod bench;
pub mod ladder;
mod limits;
pub mod pointer;
mod prove;
pub mod queue;
pub mod report;
pub mod sequent;
mod solve;
pub mod source;
pub mod temporal;
pub mod termination;
mod verify;

pub use limits::{Limits, no_thread, roomy_thread};
pub use prove::{Conclusion, prove};
pub use solve::solve;
pub use verify::{Basis, Decision, Tactics, Verified, compile, compile_in_worker, verify};
