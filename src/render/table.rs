//! Rows under a heading, or on a screen too narrow for that, one short list for each row.

use unicode_width::UnicodeWidthStr;

use super::{page, paragraph};

/// The last `spare` columns are left out where that makes the table fit. So is any column with nothing in it.
pub fn table<'a>(
    heading: impl Into<Vec<&'a str>>,
    rows: impl IntoIterator<Item = impl Into<Vec<String>>>,
    spare: usize,
    width: usize,
) -> String {
    let heading = heading.into();
    let mut all = vec![heading.iter().map(|name| name.to_string()).collect()];
    all.extend(rows.into_iter().map(Into::<Vec<String>>::into));
    let used = (0..heading.len()).filter(|&column| all[1..].iter().any(|row| !row[column].is_empty()));
    let mut columns: Vec<_> = used
        .map(|column| (column, all.iter().map(|row| row[column].width()).max().unwrap_or(0) + 2))
        .collect();
    while columns.iter().map(|(_, taken)| taken).sum::<usize>() > width.saturating_add(2) {
        if columns.pop_if(|(column, _)| *column >= heading.len() - spare).is_none() {
            return page(all[1..].iter().map(|row| list(&heading, row)));
        }
    }
    let line = |row: &Vec<String>| {
        let padded = |&(column, taken): &(usize, usize)| {
            row[column].clone() + &" ".repeat(taken - row[column].width())
        };
        columns.iter().map(padded).collect::<String>().trim_end().to_owned()
    };
    paragraph(all.iter().map(line))
}

fn list(heading: &[&str], row: &[String]) -> String {
    let cells = heading.iter().zip(row).skip(1).filter(|(_, cell)| !cell.is_empty());
    let lines = cells.map(|(name, cell)| format!("  {}: {cell}", name.to_lowercase()));
    paragraph([row[0].clone()].into_iter().chain(lines))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrow_screen_costs_the_spare_columns_first_and_the_layout_last() {
        let at = |width| table(["A", "B", "C", "D"], [["家", "1", "", "22"].map(String::from)], 1, width);
        assert_eq!(at(9), "A   B  D\n家  1  22");
        assert_eq!(at(8), "A   B\n家  1");
        assert_eq!(at(4), "家\n  b: 1\n  d: 22");
    }
}
