//! Finds the header and the rows in the text of a label file, among its titles and comments.

use std::collections::HashSet;

use super::columns::{Name, named_time, names_both};
use super::fields::{SEPARATORS, is_blank_value, number, separator, split, split_exactly};
use super::refused;
use crate::Result;

pub(super) struct Row<'a> {
    /// Counted from 1.
    pub line: usize,
    pub fields: Vec<&'a str>,
}

impl<'a> Row<'a> {
    /// A row that ends early is empty from there on.
    pub fn field(&self, column: usize) -> &'a str {
        self.fields.get(column).copied().unwrap_or_default()
    }
}

pub(super) struct Header {
    pub line: usize,
    pub names: Vec<Name>,
}

pub(super) struct Sheet<'a> {
    pub header: Option<Header>,
    /// Never empty.
    pub rows: Vec<Row<'a>>,
}

/// A line that is not blank.
#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    /// Without the `#` of a comment.
    text: &'a str,
    is_comment: bool,
}

impl<'a> Sheet<'a> {
    /// `None` is a file that holds no more than a header and comments.
    pub fn new(text: &'a str) -> Result<Option<Self>> {
        // Old Mac spreadsheets end lines with a lone carriage return.
        let lines = text.lines().flat_map(|line| line.split('\r'));
        let lines: Vec<Line> = (1..).zip(lines).filter_map(|(number, text)| Line::new(number, text)).collect();
        let Some((start, text_separator)) = first_row(&lines) else {
            return match lines.iter().rfind(|line| !line.is_comment) {
                Some(last) if !last.is_full_header() => Err(refused(last.number, "no row starts with a time")),
                _ => Ok(None),
            };
        };
        let (headings, mut body) = (&lines[..start], lines[start..].to_vec());
        body.retain(|line| !line.is_comment);
        let separator = text_separator.or_else(|| body.iter().find_map(|line| separator(line.text))).unwrap_or(',');
        let mut sheet = Self { header: None, rows: rows(&body, separator) };
        let headings = sheet.adopt_named_row(headings, separator);
        sheet.header = sheet.take_numbered_header().or_else(|| sheet.find_header(headings, separator));
        Ok(Some(sheet))
    }

    /// Whether a row has this many fields.
    pub fn has_width(&self, width: usize) -> bool {
        self.rows.iter().any(|row| row.fields.len() == width)
    }

    /// Whether a column goes up by one from each row to the next.
    pub fn counts_rows(&self, column: usize) -> bool {
        let count = |row: &Row| row.field(column).parse::<u32>().map(u64::from).ok();
        let follows = |pair: &[Row]| count(&pair[0]).is_some_and(|first| count(&pair[1]) == Some(first + 1));
        self.rows.len() > 1 && self.rows.windows(2).all(follows)
    }

    /// Sonic Annotator names the recording in the first row, which then looks like a heading, and leaves that column
    /// empty below. Returns the true headings.
    fn adopt_named_row<'h>(&mut self, headings: &'h [Line<'a>], separator: char) -> &'h [Line<'a>] {
        let Some((last, others)) = headings.split_last() else { return headings };
        let mut row = Row { line: last.number, fields: split(last.text, separator) };
        let is_row = !last.is_comment
            && [1, 2].iter().all(|&column| number(row.field(column)).is_some())
            && self.rows.iter().all(|row| row.field(0).is_empty());
        if !is_row {
            return headings;
        }
        row.fields[0] = "";
        self.rows.insert(0, row);
        others
    }

    /// pandas heads columns that have no names with `0,1`, or after its index with `,0` or `,0,1`, which looks like
    /// a row.
    fn take_numbered_header(&mut self) -> Option<Header> {
        let [first, second, ..] = &self.rows[..] else { return None };
        let follows_index = first.fields.starts_with(&["", "0"])
            && first.fields.get(2).is_none_or(|&name| name == "1")
            && !second.field(0).is_empty();
        // No true row has a pitch of 1 Hz.
        let is_header = follows_index || first.fields.starts_with(&["0", "1"]);
        is_header.then(|| self.rows.remove(0)).map(|row| Header { line: row.line, names: Name::all(&row.fields) })
    }

    /// The last heading that names the time and the pitch, or else the last one if it has a name for each column.
    fn find_header(&self, headings: &[Line], separator: char) -> Option<Header> {
        let widths: HashSet<usize> = self.rows.iter().map(|row| row.fields.len()).collect();
        let fits = |header: &Header| widths.contains(&header.names.len());
        let full = headings.iter().rev().find_map(|line| {
            // NumPy writes the header as it is given, whatever separates the numbers.
            let mut readings = [separator].into_iter().chain(SEPARATORS).map(|separator| line.header(separator));
            let plain = Some(line.header(separator)).filter(|header| !line.is_comment && names_both(&header.names));
            readings.find(|header| names_both(&header.names) && fits(header)).or(plain)
        });
        full.or_else(|| {
            // Between spaces, any title would pass for a header. A spreadsheet pads a title with empty fields.
            let is_title = |line: &Line| split(line.text, separator).iter().filter(|name| !name.is_empty()).count() < 2;
            let last = headings.last().filter(|line| separator != ' ' && !line.is_comment && !is_title(line))?;
            Some(last.header(separator)).filter(fits)
        })
    }
}

impl<'a> Line<'a> {
    fn new(number: usize, text: &'a str) -> Option<Self> {
        let start = text.find(|letter: char| !letter.is_whitespace() && !",;\"".contains(letter))?;
        let comment = text[start..].strip_prefix('#').filter(|rest| !rest.starts_with("N/A"));
        Some(Self { number, text: comment.unwrap_or(text), is_comment: comment.is_some() })
    }

    fn header(&self, separator: char) -> Header {
        Header { line: self.number, names: Name::all(&split(self.text, separator)) }
    }

    fn is_full_header(&self) -> bool {
        SEPARATORS.into_iter().any(|separator| names_both(&self.header(separator).names))
    }

    /// The separator with which this line is a row below `header`, whatever text it holds besides a time.
    fn separator_below(&self, header: &Self) -> Option<char> {
        SEPARATORS.into_iter().filter(|_| !self.is_comment).find(|&separator| {
            let (names, fields) = (header.header(separator).names, split(self.text, separator));
            let has_time = named_time(&names).is_some_and(|time| fields.get(time).copied().and_then(number).is_some());
            names_both(&names) && names.len() == fields.len() && has_time
        })
    }

    /// Its fields from the first that is not empty. A comment has none.
    fn values(&self) -> Vec<&'a str> {
        let fields = split(self.text, separator(self.text).unwrap_or(','));
        fields.into_iter().skip_while(|field| field.is_empty() || self.is_comment).collect()
    }
}

/// The place of the first row. A title above a header may start with a number. A row below one may start with text,
/// and then the header shows its separator, which is returned too.
fn first_row(lines: &[Line]) -> Option<(usize, Option<char>)> {
    let is_value = |field: &str| number(field).is_some() || is_blank_value(field);
    let is_plain_row =
        |line: &Line| matches!(line.values()[..], [time, pitch, ..] if is_value(time) && is_value(pitch));
    let top = &lines[..lines.iter().position(is_plain_row).unwrap_or(lines.len())];
    let header = top.iter().rposition(|line| !line.is_comment && line.is_full_header());
    (header.map_or(0, |header| header + 1)..lines.len()).find_map(|at| {
        let values = lines[at].values();
        if values.first().is_some_and(|first| is_value(first)) && values.iter().any(|field| number(field).is_some()) {
            return Some((at, None));
        }
        Some((at, Some(lines[at].separator_below(&lines[header?])?)))
    })
}

fn rows<'a>(lines: &[Line<'a>], usual: char) -> Vec<Row<'a>> {
    let cut = |split: fn(&'a str, char) -> Vec<&'a str>| -> Vec<Row> {
        let own = |text: &str| if text.contains(usual) { usual } else { separator(text).unwrap_or(usual) };
        lines.iter().map(|line| Row { line: line.number, fields: split(line.text, own(line.text)) }).collect()
    };
    let exact = cut(split_exactly);
    // Spaces usually pad columns. If they make a regular table, two in a row are an empty field, as pandas writes NaN.
    let is_regular = exact.iter().all(|row| row.fields.len() == exact[0].fields.len())
        && exact.iter().any(|row| !row.fields.contains(&""));
    if usual != ' ' || is_regular { exact } else { cut(split) }
}
