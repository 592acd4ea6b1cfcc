//! The top page of `--help`. clap can list commands only in one block, so they are grouped here.

use clap::Command;

const GROUPS: [(&str, &[&str]); 7] = [
    ("Start here", &["race", "pick", "clean"]),
    ("Follow the lanes", &["watch", "status", "attach", "read", "wait", "list"]),
    ("Steer them", &["send", "answer", "stop", "resume"]),
    ("Choose between them", &["compare", "diff", "preview", "rule", "revise"]),
    ("Set up a run step by step", &["launch", "add", "exec", "path"]),
    ("Go back", &["undo", "restore", "recover"]),
    ("Maintain", &["doctor", "allow", "stats", "prune", "completions"]),
];

const EXAMPLE: &str = r#"  multi-model race "Fix the login redirect" -m sonnet -m gpt-5
  multi-model pick
  multi-model clean"#;

const CLOSING: &str = "\
RUN may be left out where there is one run. `multi-model COMMAND --help` has each command's options.
Exit status: 0 done, 1 refused or failed, 2 wrong usage, 3 done in part.";

pub fn grouped(command: Command) -> Command {
    let mut listing = String::new();
    for (heading, names) in GROUPS {
        listing += &format!("{heading}:\n");
        for name in names {
            let about = command.find_subcommand(name).and_then(Command::get_about);
            listing += &format!("  {name:13}{}\n", about.map(ToString::to_string).unwrap_or_default());
        }
        listing += "\n";
    }
    command.help_template(format!("{{about}}\n\n{EXAMPLE}\n\n{listing}Options:\n{{options}}\n\n{CLOSING}\n"))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::args::Cli;

    #[test]
    fn every_command_is_in_one_group() {
        let command = Cli::command();
        let mut commands: Vec<_> = command.get_subcommands().map(Command::get_name).collect();
        let mut listed: Vec<_> = GROUPS.iter().flat_map(|(_, names)| names.iter().copied()).collect();
        commands.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, commands);
    }

    #[test]
    fn the_top_page() {
        insta::assert_snapshot!(grouped(Cli::command()).term_width(100).render_help());
    }
}
