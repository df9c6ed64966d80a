//! The results of `prove`, `check-heap` and `run`, as text.

use hornpipe_logic::counted;

use super::{BAD, DOUBTFUL, GOOD, Page, Results, STRONG};
use crate::report::breach::EVENTS_SHOWN;
use crate::report::sequent::{Answer, Satisfaction};
use crate::report::{
    GoalReport, Halt, HeapReport, Named, RunEnding, RunReport, SequentReport, SequentsReport,
    Status,
};
use crate::sequent::CounterModel;

impl Results for GoalReport {
    fn status(&self) -> Status {
        match self {
            Self::Proved { .. } => Status::Success,
            Self::Refuted { .. } => Status::Refuted,
            Self::Unknown(_) => Status::Unknown,
        }
    }

    fn show(&self, page: &mut Page, file: &str, time: &str) {
        match self {
            Self::Proved { types, .. } => {
                for Named { name, value } in types.iter().flatten() {
                    page.styled(STRONG, name).plain(&format!(" : {value}\n"));
                }
                page.summary(file, GOOD, "proved", &format!("(the goal cannot hold) in {time}"));
            }
            Self::Refuted { witness } => {
                page.summary(file, BAD, "refuted", &format!("(the goal holds) in {time}"));
                page.details("with", witness.iter().map(Named::to_string));
            }
            Self::Unknown(explanation) => {
                page.summary(file, DOUBTFUL, "unknown", &format!("in {time}"));
                page.explanation(explanation);
            }
        }
    }
}

impl Results for RunReport {
    fn status(&self) -> Status {
        match self.ending {
            RunEnding::Returned { .. } | RunEnding::Exited => Status::Success,
            RunEnding::Failed { .. } => Status::Refuted,
            RunEnding::Unknown { .. } => Status::Unknown,
        }
    }

    fn show(&self, page: &mut Page, file: &str, time: &str) {
        self.warnings.iter().for_each(|warning| page.warning(warning));
        let trace = |page: &mut Page, most| {
            let lines = self.trace.iter().map(|events| format!("trace: {}\n", events.text(most)));
            page.plain(&lines.collect::<String>());
        };
        match &self.ending {
            RunEnding::Returned { value } => {
                trace(page, usize::MAX);
                page.plain(value).plain("\n");
            }
            RunEnding::Exited => trace(page, usize::MAX),
            RunEnding::Failed { check } => page.check(check),
            RunEnding::Unknown { message } => {
                trace(page, EVENTS_SHOWN);
                page.halt(&Halt::Unknown { message: message.clone() }, file, time);
            }
        }
    }
}

impl Answer {
    fn announce(self, page: &mut Page, subject: &str, rest: &str) {
        match self {
            Self::Proved => page.summary(subject, GOOD, "proved", rest),
            Self::Unknown => page.summary(subject, DOUBTFUL, "unknown", rest),
            Self::Refuted => page.summary(subject, BAD, "refuted", rest),
        }
    }
}

impl Results for SequentsReport {
    fn status(&self) -> Status {
        match self.verdict {
            Answer::Proved => Status::Success,
            Answer::Unknown => Status::Unknown,
            Answer::Refuted => Status::Refuted,
        }
    }

    fn show(&self, page: &mut Page, file: &str, time: &str) {
        if let [goal] = &self.goals[..] {
            goal.verdict.announce(page, file, &format!("({}) in {time}", goal.sequent));
            return goal.show_details(page);
        }
        for goal in &self.goals {
            goal.verdict.announce(
                page,
                &format!("{file}:{}", goal.line),
                &format!("({})", goal.sequent),
            );
            goal.show_details(page);
        }
        let proved = self.goals.iter().filter(|goal| goal.verdict == Answer::Proved).count();
        let all = counted(self.goals.len(), "sequent");
        self.verdict.announce(page, file, &format!("({proved} of {all} proved) in {time}"));
    }
}

impl SequentReport {
    /// The counter-model or the reason, a line for each part.
    pub(in crate::report) fn details(&self) -> String {
        let mut page = Page::new(false);
        self.show_details(&mut page);
        page.text
    }

    fn show_details(&self, page: &mut Page) {
        if let Some(warning) = &self.warning {
            page.headline(DOUBTFUL, "Warning", warning);
        }
        page.details("why", self.reason.clone());
        page.details("rest", self.frames.clone());
        let Some(CounterModel { stack, heap, trace, residue }) = &self.counter_model else {
            return;
        };
        page.details("with", stack.iter().map(Named::to_string));
        page.details("on", trace.clone()).details("rest", residue.clone());
        heap.iter().for_each(|heap| page.heap(heap));
    }
}

impl Results for HeapReport {
    fn status(&self) -> Status {
        match self.verdict {
            Satisfaction::Holds => Status::Success,
            Satisfaction::Fails { .. } => Status::Refuted,
            Satisfaction::Unknown { .. } => Status::Unknown,
        }
    }

    fn show(&self, page: &mut Page, file: &str, time: &str) {
        let class = if self.class.is_empty() { "general".into() } else { self.class.join("+") };
        let rest =
            format!("({}, {class}, {}) in {time}", counted(self.cells, "cell"), self.algorithm);
        let (style, word, why) = match &self.verdict {
            Satisfaction::Holds => (GOOD, "holds", None),
            Satisfaction::Fails { message, .. } => (BAD, "fails", Some(message)),
            Satisfaction::Unknown { reason } => (DOUBTFUL, "unknown", Some(reason)),
        };
        page.summary(file, style, word, &rest);
        page.details("why", why.cloned());
    }
}
