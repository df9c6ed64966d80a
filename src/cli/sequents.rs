//! The options of `hornpipe prove` for sequents and for entailments between effects.

use std::path::PathBuf;

use anyhow::ensure;
use clap::{Args, ValueEnum};
use hornpipe::Input;
use hornpipe::project::Kind;

#[derive(Args)]
#[command(next_help_heading = "Sequents")]
pub(super) struct Sequents {
    /// Decide this sequent, `left |- right`, in place of files
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["files", "strategy"])]
    pub(super) goal: Option<String>,
    /// The inductive definitions that sequents use
    #[arg(long, value_name = "FILE", conflicts_with = "strategy")]
    pub(super) defs: Option<PathBuf>,
    /// The logic of the sequents [default: effects in a .ee file, else sl]
    #[arg(long, value_enum, conflicts_with = "strategy")]
    logic: Option<Logic>,
    /// Let the left side of a heap sequent have cells over, and print what they are
    #[arg(long, conflicts_with_all = ["strategy", "logic"])]
    pub(super) frame: bool,
    /// Print what remains of the left effect after the right
    #[arg(long, conflicts_with_all = ["strategy", "frame"])]
    residue: bool,
    /// Decide effects without the laws of the e-graph, to measure what they bring
    #[arg(long, conflicts_with_all = ["strategy", "frame"])]
    no_egraph: bool,
    /// Write proofs and counter-models: JSON to a .json file, Graphviz to a .dot file, else text
    #[arg(long, value_name = "FILE")]
    pub(super) proof: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Logic {
    /// Separation logic
    Sl,
    /// First-order logic
    Fol,
    /// Effects: sets of finite and infinite traces
    Effects,
}

impl Sequents {
    /// The logic of the sequents in `input`; `None` if it is a problem in Horus's syntax.
    pub(super) fn logic_of(&self, input: &Input) -> Option<hornpipe::Logic> {
        let is_asked = self.goal.is_some() || self.defs.is_some() || self.logic.is_some();
        let usual = match Kind::of(input.path()) {
            Some(Kind::Effects) => Logic::Effects,
            Some(Kind::Sequents) => Logic::Sl,
            Some(Kind::Horus) => return None,
            _ if is_asked => Logic::Sl,
            _ => return None,
        };
        Some(match self.logic.unwrap_or(usual) {
            Logic::Sl => hornpipe::Logic::Separation { frame: self.frame },
            Logic::Fol => hornpipe::Logic::FirstOrder,
            Logic::Effects => {
                hornpipe::Logic::Effects { residue: self.residue, laws: !self.no_egraph }
            }
        })
    }

    /// Rejects an option that would do nothing for `input`.
    pub(super) fn check_options(&self, input: &Input) -> anyhow::Result<()> {
        match self.logic_of(input) {
            Some(hornpipe::Logic::Effects { .. }) => {
                ensure!(
                    !self.frame,
                    "`--frame` applies only to heaps; for effects, use `--residue`"
                );
                return Ok(());
            }
            Some(_) => {}
            None => {
                ensure!(self.proof.is_none(), "`--proof` applies only to sequents");
                ensure!(!self.frame, "`--frame` applies only to sequents");
            }
        }
        for (flag, is_set) in [("--residue", self.residue), ("--no-egraph", self.no_egraph)] {
            ensure!(!is_set, "`{flag}` applies only to effects: a .ee file, or `--logic effects`");
        }
        Ok(())
    }
}
