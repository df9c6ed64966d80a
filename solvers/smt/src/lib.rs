//! Z3, spoken to in the terms of [`hornpipe_logic`].
//!
//! Each thread has one Z3 context, made on first use. Whatever Z3 rejects or cannot do comes back
//! as an unknown answer.
//!
//! ```
//! use hornpipe_logic::{Datatypes, Sort, Term};
//! use hornpipe_smt::{Answer, Solver};
//!
//! let x = Term::var(0, Sort::Int);
//! let mut solver = Solver::new(&Datatypes::new());
//! solver.assert(&x.plus(&x).equals(&Term::int(6)));
//! assert_eq!(solver.check(), Answer::Sat);
//! assert_eq!(solver.value(&x), Some(Term::int(3)));
//! ```

mod context;
mod decode;
mod eliminate;
mod encode;
mod solver;
mod spacer;
mod watchdog;

pub use context::{version, warm_up};
pub use eliminate::{eliminate_quantifiers, simplify};
pub use solver::{Answer, Solver};
pub use spacer::{SpacerSettings, spacer};
