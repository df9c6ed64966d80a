//! A table of text, in each format. Whatever a cell holds stays text.

use itertools::Itertools;
use maud::{Markup, html};
use unicode_width::UnicodeWidthStr;

use crate::bench::Table;
use crate::bench::table::Cell;
use crate::source::one_line;

/// Rows under a header.
#[derive(Debug)]
pub struct Sheet {
    pub(super) header: Vec<&'static str>,
    /// Rows that belong together, such as those of one suite.
    pub(super) groups: Vec<Vec<Vec<String>>>,
    /// How many columns, from the left, hold words. The others hold numbers.
    pub(super) words: usize,
    /// Sentences that go with it.
    pub(super) notes: Vec<String>,
}

impl Sheet {
    /// A row for each run.
    pub fn of_runs(table: &Table) -> Self {
        let header = "suite case backend expected answer grade evidence note host wall_seconds \
                      cpu_seconds memory_mb";
        let rows = table.rows.iter().flat_map(|row| {
            let cells = table.backends.iter().zip(&row.cells);
            cells.filter_map(move |(backend, cell)| {
                let Cell { run, grade } = cell.as_ref()?;
                let expected = row.expected.map_or("", |label| label.name());
                let words = [&*row.suite, &row.case, &backend.name, expected, run.answer.name()];
                let words =
                    words.into_iter().chain([grade.name(), run.evidence(), &run.note, &run.host]);
                let numbers = [run.wall_seconds, run.cpu_seconds, run.memory_mb];
                Some(words.map(String::from).chain(numbers.map(|n| n.to_string())).collect())
            })
        });
        Self {
            header: header.split(' ').collect(),
            groups: vec![rows.collect()],
            words: 9,
            notes: vec![],
        }
    }

    /// The header and then the rows, with each cell escaped.
    fn escaped(&self, escape: fn(&str) -> String) -> (Vec<String>, Vec<Vec<Vec<String>>>) {
        let cell = |(column, cell): (usize, &String)| match column < self.words {
            true => escape(&one_line(cell)),
            false => cell.clone(),
        };
        let row = |row: &Vec<String>| row.iter().enumerate().map(cell).collect();
        let groups = self.groups.iter().map(|group| group.iter().map(row).collect()).collect();
        (self.header.iter().map(|title| title.to_string()).collect(), groups)
    }

    /// The header and each group as lines, with the cells padded to line up.
    fn aligned(&self, escape: fn(&str) -> String, between: &str) -> (String, Vec<Vec<String>>) {
        let (header, groups) = self.escaped(escape);
        let width = |column: usize| {
            groups
                .iter()
                .flatten()
                .chain([&header])
                .map(|row| row[column].width())
                .max()
                .unwrap_or(0)
        };
        let widths = (0..header.len()).map(width).collect_vec();
        let line = |row: &Vec<String>| {
            let mut cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
                let padding = " ".repeat(width - cell.width());
                if column < self.words { format!("{cell}{padding}") } else { padding + cell }
            });
            cells.join(between)
        };
        (line(&header), groups.iter().map(|group| group.iter().map(line).collect()).collect())
    }

    /// For a terminal.
    pub fn text(&self) -> String {
        let (header, groups) = self.aligned(str::to_owned, "  ");
        let body = groups
            .iter()
            .map(|lines| lines.iter().map(|line| line.trim_end()).join("\n"))
            .join("\n\n");
        let notes = self.notes.iter().map(|note| one_line(note)).join("\n");
        format!("{header}\n{body}\n\n{notes}\n")
    }

    /// As RFC 4180 has it.
    pub fn csv(&self) -> Vec<u8> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(&self.header).expect("memory can be written");
        for row in self.groups.iter().flatten() {
            let cells = row.iter().map(|cell| {
                // A spreadsheet would take such a cell for a formula.
                let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@']);
                format!("{}{}", if is_formula { "'" } else { "" }, one_line(cell))
            });
            writer.write_record(cells).expect("every row fits the header");
        }
        writer.into_inner().expect("memory can be written")
    }

    /// In GitHub's dialect.
    pub fn markdown(&self) -> String {
        let (header, groups) = self.aligned(markdown, " | ");
        let mut rule =
            (0..self.header.len()).map(|column| if column < self.words { "---" } else { "---:" });
        let lines = [header, rule.join(" | ")].into_iter().chain(groups.into_iter().flatten());
        let notes = self.notes.iter().map(|note| format!("- {}\n", markdown(&one_line(note))));
        lines.map(|line| format!("| {line} |\n")).chain(["\n".into()]).chain(notes).collect()
    }

    /// A `tabular` that needs the package `booktabs`.
    pub fn latex(&self) -> String {
        let (header, groups) = self.aligned(latex, " & ");
        let columns = "l".repeat(self.words) + &"r".repeat(self.header.len() - self.words);
        let rows = |lines: &Vec<String>| lines.iter().map(|line| format!("{line} \\\\\n")).join("");
        let body = groups.iter().map(rows).join("\\midrule\n");
        let notes =
            self.notes.iter().map(|note| format!("% {}\n", latex(&one_line(note)))).join("");
        format!(
            "% Needs \\usepackage{{booktabs}}.\n{notes}\\begin{{tabular}}{{{columns}}}\n\\toprule\n\
             {header} \\\\\n\\midrule\n{body}\\bottomrule\n\\end{{tabular}}\n"
        )
    }

    /// A `table` element.
    pub(super) fn html(&self) -> Markup {
        let class = |column| (column >= self.words).then_some("number");
        html! {
            table {
                thead { tr {
                    @for (column, title) in self.header.iter().enumerate() {
                        th class=[class(column)] { (title) }
                    }
                } }
                @for group in &self.groups {
                    tbody { @for row in group { tr {
                        @for (column, cell) in row.iter().enumerate() {
                            td class=[class(column)] { (one_line(cell)) }
                        }
                    } } }
                }
            }
        }
    }
}

fn escape(text: &str, special: impl Fn(char) -> Option<String>) -> String {
    text.chars().map(|c| special(c).unwrap_or(c.into())).collect()
}

fn markdown(text: &str) -> String {
    let escaped = escape(text, |c| "\\`*_[]<>|&~#!$".contains(c).then(|| format!("\\{c}")));
    // These would become links without any markup.
    let unlinked = escaped.replace("://", "\\://").replace("www.", "www\\.");
    unlinked.replace('@', "@<!---->").replace("<!---->/", "/")
}

fn latex(text: &str) -> String {
    escape(text, |c| {
        Some(match c {
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
            '\\' => "\\textbackslash{}".into(),
            '^' => "\\textasciicircum{}".into(),
            '~' => "\\textasciitilde{}".into(),
            '<' => "\\textless{}".into(),
            '>' => "\\textgreater{}".into(),
            '|' => "\\textbar{}".into(),
            '\u{fffd}' => "?".into(),
            // At the start of a row these would be arguments of `\\`; the others form ligatures.
            '[' | ']' | '*' | '`' | '"' => format!("{{{c}}}"),
            _ => return None,
        })
    })
    .replace("--", "-{}-")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sheet(name: &str) -> Sheet {
        let groups = vec![vec![vec![name.into(), "1".into()]]];
        Sheet { header: vec!["name", "n"], groups, words: 1, notes: vec![] }
    }

    #[test]
    fn a_cell_stays_text() {
        assert_eq!(
            sheet("=1+1,\"a\"\n").csv(),
            "name,n\n\"'=1+1,\"\"a\"\"\u{fffd}\",1\n".as_bytes()
        );
        assert!(sheet("a|<b>*c*").markdown().contains(r"| a\|\<b\>\*c\* | 1 |"));
        assert!(
            sheet(r"[\input{a_b}%").latex().contains(r"{[}\textbackslash{}input\{a\_b\}\% & 1 \\")
        );
        assert_eq!(markdown("z3@a.b z3@/c http://d"), r"z3@<!---->a.b z3@/c http\://d");
        assert!(sheet("<i>&").html().0.contains("<td>&lt;i&gt;&amp;</td>"));
        assert!(!sheet("\x1b[2J").text().contains('\x1b'));
    }
}
