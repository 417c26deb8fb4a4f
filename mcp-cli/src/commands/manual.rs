//! `weft completions` and `weft man`.

use crate::exit::{Exit, Result};
use crate::output;
use clap_mangen::Man;

pub(super) async fn completions(mut definition: clap::Command, shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut definition, "weft", &mut script);
    output::print(script).await.map(|()| Exit::Done)
}

/// One page for all commands, in place of a list that refers to a page for each.
pub(super) async fn man_page(definition: clap::Command) -> Result<Exit> {
    let (mut page, man) = (Vec::new(), Man::new(definition.clone()));
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_options_section(&mut page)?;
    page.extend(describe_commands(&definition, "weft").into_bytes());
    man.render_extra_section(&mut page)?;
    output::print(page).await.map(|()| Exit::Done)
}

fn describe_commands(parent: &clap::Command, path: &str) -> String {
    let describe = |command: &clap::Command| {
        let path = format!("{path} {}", command.get_name());
        let is_shared = |arg: &clap::Arg| parent.get_arguments().any(|outer| outer.get_id() == arg.get_id());
        let own = command.clone().mut_args(|arg| if is_shared(&arg) { arg.hide(true) } else { arg });
        let help = own.bin_name(&path).term_width(72).disable_help_flag(true).render_long_help().to_string();
        let mut section = clap_mangen::roff::Roff::new();
        section.control("SH", [&*path.to_uppercase()]).control("nf", []);
        section.text([clap_mangen::roff::roman(help)]).control("fi", []);
        section.to_roff() + &describe_commands(command, &path)
    };
    parent.get_subcommands().filter(|command| !command.is_hide_set()).map(describe).collect()
}
