//! The pages of `--help`. clap can list commands only in one block, so they are chosen and grouped here.

use clap::{Arg, Command};

type Group = (&'static str, &'static [&'static str]);

const THE_WAY_THROUGH: [Group; 1] =
    [("Commands", &["race", "watch", "compare", "preview", "revise", "pick", "undo", "clean"])];
const THE_REST: [Group; 5] = [
    ("Follow the lanes", &["status", "attach", "read", "diff", "wait", "list"]),
    ("Steer them", &["send", "answer", "stop", "resume", "rule"]),
    ("Set up a run step by step", &["launch", "add", "exec", "path"]),
    ("Go back", &["restore", "recover"]),
    ("Maintain", &["doctor", "allow", "stats", "prune", "completions"]),
];
const COMMON_IN_A_RACE: [&str; 7] =
    ["models", "check", "judge", "screenshot", "rounds", "max_cost", "auto_approve"];

const EXAMPLE: &str = r#"  multi-model race "Fix the login redirect" -m sonnet -m gpt-5
  multi-model pick --commit
  multi-model clean"#;

const OF_THE_REST: &str =
    "`multi-model help --all` lists every command, and `multi-model COMMAND --help` its options.";
const OF_ALL: &str = "\
Options:\n{options}\n
RUN may be left out where there is one run. `multi-model COMMAND --help` has each command's options.
Exit status: 0 done, 1 refused or failed, 2 wrong usage, 3 done in part.";

pub fn with_pages(command: Command, lists_all: bool) -> Command {
    let mut listing = String::new();
    for (heading, names) in THE_WAY_THROUGH.iter().chain(THE_REST.iter().filter(|_| lists_all)) {
        listing += &format!("{heading}:\n");
        for name in *names {
            let about = command.find_subcommand(name).and_then(Command::get_about);
            listing += &format!("  {name:13}{}\n", about.map(ToString::to_string).unwrap_or_default());
        }
        listing += "\n";
    }
    let closing = if lists_all { OF_ALL } else { OF_THE_REST };
    let common_first = |option: Arg| match COMMON_IN_A_RACE.iter().position(|name| option.get_id() == name) {
        Some(place) => option.display_order(place),
        None if option.is_positional() => option,
        None => option.help_heading("More options"),
    };
    (command.help_template(format!("{{about}}\n\n{EXAMPLE}\n\n{listing}{closing}\n")))
        .mut_subcommand("race", |race| race.mut_args(common_first))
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
        let groups = THE_WAY_THROUGH.iter().chain(&THE_REST);
        let mut listed: Vec<_> = groups.flat_map(|(_, names)| names.iter().copied()).collect();
        commands.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, commands);
    }

    fn page(lists_all: bool, arguments: &[&str]) -> String {
        let command = with_pages(Cli::command(), lists_all).term_width(100);
        command.try_get_matches_from([&["multi-model"], arguments].concat()).unwrap_err().to_string()
    }

    #[test]
    fn the_top_page() {
        insta::assert_snapshot!(page(false, &["--help"]));
    }

    #[test]
    fn the_page_of_all_commands() {
        insta::assert_snapshot!(page(true, &["--help"]));
    }

    #[test]
    fn the_page_of_a_race() {
        insta::assert_snapshot!(page(false, &["race", "--help"]));
    }
}
