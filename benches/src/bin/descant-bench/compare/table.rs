//! A table of text, for Markdown and for the HTML page.

use serde::Serialize;

#[derive(Serialize)]
pub struct Table {
    pub head: Vec<String>,
    pub rows: Vec<Vec<String>>,
    pub totals: Vec<Vec<String>>,
}

/// About three significant digits, or a dash.
pub fn number(value: Option<f64>) -> String {
    let decimals = |value: f64| [100.0, 10.0, 0.1].iter().filter(|&&least| value < least).count();
    value.map_or("-".into(), |value| format!("{value:.*}", if value == 0.0 { 0 } else { decimals(value) }))
}

/// Keeps the text of a results file from acting as Markdown or HTML.
pub fn escape(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '|' | '<' | '>' | '[' | ']' | '*' | '`' | '\\' | '&' => format!("\\{letter}"),
        _ if letter.is_control() => " ".into(),
        _ => letter.into(),
    };
    text.chars().map(escaped).collect()
}

impl Table {
    pub fn markdown(&self) -> String {
        let line = |cells: &[String], mark: &str| {
            let rest: String = cells[1..].iter().map(|cell| format!(" {} |", escape(cell))).collect();
            format!("| {mark}{}{mark} |{rest}", escape(&cells[0]))
        };
        let head = [line(&self.head, ""), format!("|---|{}", "--:|".repeat(self.head.len() - 1))];
        let body = self.rows.iter().map(|row| line(row, "")).chain(self.totals.iter().map(|row| line(row, "**")));
        head.into_iter().chain(body).collect::<Vec<_>>().join("\n")
    }
}
