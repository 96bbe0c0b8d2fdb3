//! Cuts a line of a table into fields, and reads a field as a number.

/// In order of preference. The comma is last, since it may be a decimal mark.
pub(super) const SEPARATORS: [char; 5] = [';', '\t', '|', ' ', ','];
/// How NumPy, pandas, R, spreadsheets and Praat write a value that is not there.
const BLANK_VALUES: [&str; 10] = ["", "nan", "-nan", "na", "<na>", "n/a", "#n/a", "none", "null", "--undefined--"];

/// The separator that ends the first field, chosen so that a decimal comma stays inside its number.
pub(super) fn separator(line: &str) -> Option<char> {
    let line = line.trim_matches(' ');
    let is_plain = |text: &str| !text.trim().contains([' ', '\t', ';', '|']) && text.matches(',').count() <= 1;
    let found = SEPARATORS.into_iter().find(|&separator| {
        line.split_once(separator).is_some_and(|(first, rest)| {
            let pads_a_comma = separator != ';' && (first.ends_with(',') || rest.trim_start().starts_with(','));
            let follows_two_columns = separator != ',' && first.contains(',') && first.contains('.');
            is_plain(first) && !pads_a_comma && !follows_two_columns
        })
    });
    found.or(line.contains(',').then_some(','))
}

/// Every field, without its quotes. Two separators in a row have an empty field between them.
pub(super) fn split_exactly(line: &str, separator: char) -> Vec<&str> {
    let mut is_quoted = false;
    let ends_field = |letter| {
        is_quoted ^= letter == '"';
        letter == separator && !is_quoted
    };
    line.split(ends_field).map(|piece| piece.trim().trim_matches('"').trim()).collect()
}

/// As [`split_exactly`], except that a run of spaces is one separator.
pub(super) fn split(line: &str, separator: char) -> Vec<&str> {
    let mut fields = split_exactly(line, separator);
    fields.retain(|field| separator != ' ' || !field.is_empty());
    fields
}

/// A finite number, with a decimal point or a decimal comma.
pub(super) fn number(field: &str) -> Option<f64> {
    field.parse().or_else(|_| field.replace(',', ".").parse()).ok().filter(|value: &f64| value.is_finite())
}

pub(super) fn is_blank_value(field: &str) -> bool {
    BLANK_VALUES.iter().any(|blank| field.eq_ignore_ascii_case(blank))
}
