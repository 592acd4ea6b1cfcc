//! What the judge said, in sentences.

use super::Comparison;
use crate::render::figures;
use crate::text::{listed, some_of, some_paths};

impl Comparison {
    /// Why it chose as it did, where answers agree, and what it would bring over.
    pub(in crate::render) fn judges_lines(&self) -> Vec<String> {
        let Some(judge) = &self.judge else { return Vec::new() };
        let more = [!judge.bring_over.is_empty(), judge.agree.is_some(), judge.disagree.is_some()];
        self.judges_sentences().into_iter().take(1 + more.into_iter().filter(|&has| has).count()).collect()
    }

    pub(in crate::render) fn judges_sentences(&self) -> Vec<String> {
        let Some(judge) = &self.judge else { return Vec::new() };
        let Some(last) = judge.rulings.last() else {
            return vec!["The judge was not asked, since there is no result to weigh.".into()];
        };
        let outcome = match (&last.error, last.order.first()) {
            (Some(error), _) => format!("It did not finish. {}", error.message),
            _ if judge.none_does => "It finds that no lane does the task.".into(),
            (None, None) => {
                "Its two orders disagreed on the first place; only what they agree on stands.".into()
            }
            (None, Some(_)) => last.reason.clone().unwrap_or_default(),
        };
        let cost = judge.cost.map_or("an unknown amount".into(), |_| figures::cost(judge.cost));
        let mut sentences =
            vec![format!("The judge, {}, cost {cost}. {outcome}", judge.model).trim_end().to_owned()];

        sentences.extend(judge.agree.as_ref().map(|text| format!("They agree: {text}")));
        sentences.extend(judge.disagree.as_ref().map(|text| format!("They disagree: {text}")));

        let own = listed(self.lanes.iter().filter(|lane| lane.model == judge.model).map(|lane| &lane.name));
        let mut list = |start: &str, items: String| {
            if !items.is_empty() {
                sentences.push(format!("{start}: {items}."));
            }
        };
        let borrowings = judge
            .bring_over
            .iter()
            .map(|one| format!("from {}, {}", one.from, one.what.trim_end_matches('.')));
        list("Worth bringing over", Vec::from_iter(borrowings).join("; "));
        list("It judged its own model's work too, without being told which", own);
        list("Its choice goes against these tests", some_of(&judge.against));
        list("It saw only part of", listed(&judge.shortened));
        list("It was not shown these lock and generated files", some_paths(&judge.left_out));
        sentences
            .extend(judge.cause.as_ref().map(|text| format!("The cause, as it read the project: {text}")));
        for (point, number) in judge.checklist.iter().zip(1..) {
            let met = listed(
                judge.meets.iter().filter(|(_, points)| points.contains(&number)).map(|(lane, _)| lane),
            );
            sentences
                .push(format!("  {number}. {point} (met by {})", if met.is_empty() { "none" } else { &met }));
        }
        sentences
    }
}
