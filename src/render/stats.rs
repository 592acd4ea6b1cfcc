//! The result of `stats`. A rate is shown as its two counts, so that a few runs look like a few.

use super::table::table;
use super::{Render, figures, page, paragraph, problem};
use crate::ops::stats::{ModelStats, Stats};
use crate::text::count;

impl Render for Stats {
    fn text(&self, width: usize) -> String {
        let row = |model: &ModelStats| {
            [
                model.model.to_string(),
                model.runs.to_string(),
                figures::known((model.checked > 0).then_some(model.checked), |of| {
                    format!("{} of {of}", model.passed)
                }),
                format!("{} of {}", model.picked, model.runs),
                figures::cost(model.median_cost),
                figures::time(model.median_seconds),
                figures::cost(model.cost_per_pick),
            ]
        };
        let scope = match &self.repository {
            Some(root) => format!("in {}; --all covers every repository", root.display()),
            None => "in all repositories".into(),
        };
        let heading = ["MODEL", "RUNS", "PASSED", "PICKED", "COST", "TIME", "PER PICK"];
        let legend = if self.models.is_empty() { "" } else { "Cost and time are medians for one lane." };
        page([
            format!("{} {scope}.", count(self.runs, "run")),
            table(heading, self.models.iter().map(row), 0, width),
            legend.into(),
            match self.judged {
                0 => String::new(),
                runs => {
                    format!("You picked the judge's choice in {} of {}.", self.agreed, count(runs, "run"))
                }
            },
            paragraph(self.unreadable.iter().map(problem)),
        ])
    }
}
