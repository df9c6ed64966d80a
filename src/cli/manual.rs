//! `hornpipe completions` and `hornpipe manual`

use std::io;

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Cli, output};

pub(crate) fn completions(shell: Shell) -> io::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "hornpipe", &mut script);
    output::print(script)
}

/// One page, with a section for each command.
pub(crate) fn manual() -> io::Result<()> {
    let mut whole = Cli::command().disable_help_subcommand(true);
    whole.build();
    let (top, mut page) = (Man::new(whole.clone()), Vec::new());
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    let mut pending = Vec::from_iter(whole.get_subcommands());
    while !pending.is_empty() {
        let command = pending.remove(0);
        pending.splice(..0, command.get_subcommands());
        let (own, mut text) = (Man::new(command.clone()), Vec::new());
        own.render_synopsis_section(&mut text)?;
        own.render_description_section(&mut text)?;
        own.render_options_section(&mut text)?;
        let title = command.get_bin_name().unwrap_or_default().to_uppercase();
        page.extend(format!(".SH \"{title}\"\n").bytes());
        page.extend(String::from_utf8_lossy(&text).replace("\n.SH ", "\n.SS ").bytes());
    }
    top.render_extra_section(&mut page)?;
    output::print(page)
}
