//! The results for a program, as text.

use hornpipe_logic::counted;
use itertools::Itertools;

use super::{DOUBTFUL, Page, Results, STRONG};
use crate::report::check::Standing;
use crate::report::{
    CheckReport, FunctionType, Inferred, Measured, ProgramReport, Status, Typing, Verdict, Warning,
};

impl Results for ProgramReport {
    fn status(&self) -> Status {
        match self.verdict {
            Verdict::Safe => Status::Success,
            Verdict::Unsafe => Status::Refuted,
            Verdict::Unknown => Status::Unknown,
        }
    }

    fn show(&self, page: &mut Page, file: &str, time: &str) {
        self.warnings.iter().for_each(|warning| page.warning(warning));
        self.show_with(&self.checks.iter().collect_vec(), page, file, time);
    }
}

impl ProgramReport {
    /// Writes what was inferred, some of the checks, and the verdict.
    pub(super) fn show_with(
        &self,
        checks: &[&CheckReport],
        page: &mut Page,
        file: &str,
        time: &str,
    ) {
        let is_single = self.typings.len() == 1 && self.verdict == Verdict::Safe;
        self.typings.iter().for_each(|typing| page.typing(typing, is_single));
        self.invariants.iter().for_each(|inferred| page.inferred(inferred));
        if let Some(effects) = &self.effects {
            if let Some(reason) = &effects.missing {
                page.plain(&format!("The effects cannot be shown: {reason}.\n"));
            }
            effects.clauses().for_each(|inferred| page.inferred(&inferred));
        }
        for Measured { name, location, measure } in
            self.measures.iter().filter(|_| self.shows_measures)
        {
            page.plain(&format!("{name} (line {}) ends by {measure}\n", location.line));
        }
        page.checks(checks);
        let (status, rest) = (self.status(), format!("({}) in {time}", self.tally()));
        page.summary(file, super::style(status), status.verdict(), &rest);
    }

    /// Such as `1 of 4 checks fails, 3 proved`.
    pub fn tally(&self) -> String {
        let [unused, mut proved, mut unknown, failing] = Standing::count(&self.checks);
        let (all, is_single) = (counted(self.checks.len(), "check"), self.checks.len() == 1);
        let first = match self.verdict {
            Verdict::Safe if self.checks.is_empty() => return "nothing in it can fail".into(),
            Verdict::Safe => format!("{} proved", counted(std::mem::take(&mut proved), "check")),
            Verdict::Unsafe if is_single => return "its only check fails".into(),
            Verdict::Unknown if is_single => return "its only check is unknown".into(),
            Verdict::Unsafe if failing == 1 => format!("1 of {all} fails"),
            Verdict::Unsafe => format!("{failing} of {all} fail"),
            Verdict::Unknown => format!("{} of {all} unknown", std::mem::take(&mut unknown)),
        };
        let rest = [(proved, "proved"), (unknown, "unknown"), (unused, "unused")];
        let rest = rest.iter().filter(|(number, _)| *number > 0);
        let rest = rest.map(|(number, word)| format!("{number} {word}"));
        let tally = [first].into_iter().chain(rest).join(", ");
        match (self.verdict, self.integers) {
            (Verdict::Safe, Some(integers)) => format!("{tally}; integers are {integers}"),
            _ => tally,
        }
    }
}

impl Page {
    fn typing(&mut self, Typing { proves, types, missing }: &Typing, is_single: bool) {
        if !is_single {
            let places = proves.iter().map(|at| format!("{}:{}", at.line, at.column)).dedup();
            self.plain(&format!(
                "(* These types prove the checks at {}. *)\n",
                places.format(", ")
            ));
        }
        if let Some(reason) = missing {
            self.plain(&format!("(* The types cannot be shown: {reason}. *)\n"));
        }
        for FunctionType { name, value, .. } in types {
            self.plain("val ").styled(STRONG, name).plain(&format!(" : {value}\n"));
        }
    }

    fn inferred(&mut self, Inferred { subject, location, clauses }: &Inferred) {
        let line = location.iter().map(|at| format!(" (line {})", at.line)).join("");
        self.styled(STRONG, &format!("{subject}{line}:")).plain("\n");
        clauses.iter().for_each(|clause| _ = self.plain(&format!("  {clause}\n")));
    }

    pub(super) fn warning(&mut self, Warning { message, location }: &Warning) {
        self.place(location, DOUBTFUL).headline(DOUBTFUL, "Warning", message);
    }
}
