//! Rows under a heading, or on a screen too narrow for that, one short list for each row.

use unicode_width::UnicodeWidthStr;

use super::{page, paragraph};

pub fn table<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    width: usize,
) -> String {
    let all: Vec<_> = [heading.map(String::from)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| all.iter().map(|row| row[column].width()).max().unwrap_or(0));
    if widths.iter().sum::<usize>() + 2 * (N - 1) > width {
        let listed = |row: &[String; N]| {
            let cells = heading.iter().zip(row).skip(1).filter(|(_, cell)| !cell.is_empty());
            paragraph(
                [row[0].clone()]
                    .into_iter()
                    .chain(cells.map(|(name, cell)| format!("  {}: {cell}", name.to_lowercase()))),
            )
        };
        return page(all[1..].iter().map(listed));
    }
    let padded = |(cell, width): (&String, usize)| format!("{cell}{}", " ".repeat(width + 2 - cell.width()));
    paragraph(
        all.iter().map(|row| row.iter().zip(widths).map(padded).collect::<String>().trim_end().to_owned()),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_or_give_way() {
        let rows = || [["日本語".to_owned(), "idle".to_owned()], ["a".to_owned(), "failed".to_owned()]];
        assert_eq!(table(["LANE", "STATE"], rows(), 14), "LANE    STATE\n日本語  idle\na       failed");
        assert_eq!(table(["LANE", "STATE"], rows(), 13), "日本語\n  state: idle\n\na\n  state: failed");
    }
}
