//! Which processes are a lane's or a worker's. No I/O.
//!
//! They inherit a variable, the mark, which unlike parentage survives `nohup`, `setsid` and the death of
//! a parent. But a server may write its title over its environment, and macOS hides that of its own
//! programs, such as `sh` and `sleep`. Such a process is known by its parent, its terminal or its folder.

use std::path::PathBuf;

use super::Process;

pub struct Claim {
    /// It covers the marks that continue it after a hyphen.
    pub mark: String,
    /// With its links resolved.
    pub folder: Option<PathBuf>,
    /// The starter, while all else on its terminal is its own. It is not claimed itself.
    pub starter: Option<i32>,
}

impl Claim {
    pub fn among<'a>(&self, all: &'a [Process]) -> Vec<&'a Process> {
        let is_inside = |process: &Process| self.folder.as_ref().is_some_and(|folder| process.is_in(folder));
        // After a reboot, the starter's number may be another program's.
        let starter = all.iter().find(|process| Some(process.pid) == self.starter && is_inside(process));
        let is_on_its_terminal = |process: &Process| {
            starter.is_some_and(|starter| starter.session == process.session && starter.session > 1)
        };
        let is_claimed = |process: &&Process| match process.mark() {
            Some(mark) => {
                mark.strip_prefix(&self.mark).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
            }
            None => {
                process.is_hidden()
                    && (is_on_its_terminal(process) || (process.is_adrift && is_inside(process)))
            }
        };
        let others = all.iter().filter(|process| Some(process.pid) != starter.map(|starter| starter.pid));
        let (mut claimed, mut rest): (Vec<_>, Vec<_>) = others.partition(is_claimed);
        let mut next = 0;
        while let Some(parent) = claimed.get(next).map(|process| process.pid) {
            claimed.extend(rest.extract_if(.., |process| process.parent == parent && process.is_hidden()));
            next += 1;
        }
        claimed
    }
}

#[cfg(test)]
mod tests {
    use super::super::variables;
    use super::*;

    /// As macOS gives it: pid, parent, session, folder, and what can be seen of the environment.
    const TABLE: [(&str, i32, i32, i32, &str, &str); 15] = [
        ("tmux", 10, 1, 10, "/home", "HOME=/home"),
        ("the starter", 20, 10, 20, "/lane", ""),
        ("set-up's sh", 21, 20, 20, "/lane", ""),
        ("npm ci", 22, 21, 20, "/lane", ""),
        ("node", 23, 22, 20, "/lane", "MULTI_MODEL_AGENT=f0-1"),
        ("sleep, left by set-up", 24, 1, 20, "/tmp", ""),
        ("sleep, under the agent's shell", 31, 32, 32, "/tmp", ""),
        ("the agent's shell", 32, 23, 32, "/tmp", ""),
        ("a daemon", 40, 1, 40, "/lane/db", ""),
        ("the user's daemon", 41, 1, 41, "/lane-2", ""),
        ("the user's zsh", 50, 49, 49, "/lane", ""),
        ("the user's vim", 51, 50, 49, "/lane", ""),
        ("the user's editor", 52, 1, 52, "/lane", "HOME=/home"),
        ("another lane's agent", 60, 10, 60, "/lane", "MULTI_MODEL_AGENT=f0-10"),
        ("its shell", 61, 60, 60, "/lane", ""),
    ];

    fn claimed(starter: Option<i32>) -> Vec<&'static str> {
        let all = TABLE.map(|(_, pid, parent, session, folder, env)| Process {
            pid,
            parent,
            session,
            env: variables(env.split(' ')),
            folder: Some(folder.into()),
            is_adrift: parent == 1,
        });
        let found = Claim { mark: "f0-1".into(), folder: Some("/lane".into()), starter }.among(&all);
        TABLE.iter().filter(|row| found.iter().any(|process| process.pid == row.1)).map(|row| row.0).collect()
    }

    const ALWAYS: [&str; 4] = ["node", "sleep, under the agent's shell", "the agent's shell", "a daemon"];

    #[test]
    fn hidden_processes_are_known_by_descent_and_as_daemons_in_the_folder() {
        assert_eq!(claimed(None), ALWAYS);
    }

    #[test]
    fn while_the_starter_is_at_work_so_is_all_on_its_terminal() {
        let mut more = claimed(Some(20));
        more.retain(|name| !ALWAYS.contains(name));
        assert_eq!(more, ["set-up's sh", "npm ci", "sleep, left by set-up"]);
    }

    #[test]
    fn a_starters_number_that_another_program_has_claims_nothing() {
        assert_eq!(claimed(Some(10)), ALWAYS);
    }
}
