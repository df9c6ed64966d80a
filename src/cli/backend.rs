//! The option that gives the clauses of `verify` to another solver.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use hornpipe::backend::{Catalogue, Keeper, own_engine};
use hornpipe::{Strategy, Verifier};

use super::common::Common;

#[derive(Args)]
pub(super) struct Delegate {
    /// Solve the clauses with z3, eldarica, golem or hoice, as NAME[:SETTING][@PROGRAM], or with an entry of --config
    #[arg(long, value_name = "NAME", conflicts_with = "strategy")]
    backend: Option<String>,
    /// A TOML file that defines more back ends
    #[arg(long, value_name = "FILE", requires = "backend")]
    pub(super) config: Option<PathBuf>,
}

impl Delegate {
    /// The one strategy to ask for. An external solver stands in for each, so it needs only one.
    pub(super) fn strategy(&self) -> Option<Strategy> {
        own_engine(self.backend.as_ref()?).unwrap_or(Some(Strategy::Auto))
    }

    /// Puts an external back end in the Horn engine's place.
    pub(super) fn install(&self, verifier: &Verifier, common: &Common) -> Result<()> {
        let Some(name) = self.backend.as_ref().filter(|name| own_engine(name).is_none()) else {
            return Ok(());
        };
        let backend = Catalogue::new(self.config.as_deref())?.find(name, &mut Keeper::default())?;
        ensure!(!backend.adapter.is_hornpipe(), "`{name}` is a hornpipe; call it directly");
        verifier.delegate_to(backend, common.budget().memory);
        Ok(())
    }
}
